// The review queue: open conflicts, then captured memories, settled with one key each or many at once.

import { act, isActing, noteShift } from "./actions.js";
import { call, latest } from "./api.js";
import { button, check, empty, fill, heading, html, note } from "./dom.js";
import { chooseMerge, edit, forget } from "./editing.js";
import { counted, moment, number } from "./format.js";
import { labels, related, text } from "./record.js";
import { scope } from "./route.js";
import { selecting } from "./selection.js";

// Of conflicts and of captured memories each. Settling some brings in the next.
const MOST_LISTED = 200;

export const waiting = ({ conflictCount, capturedCount }) => conflictCount + capturedCount;

export function review(main) {
  const summary = note();
  const selection = selecting();
  selection.element.hidden = true;
  const body = html("div", {});
  const title = heading("Review", "Settle conflicts, and check what was learned from your prompts.");
  fill(main, html("div", { class: "page" }, title, summary, selection.element, body));

  // Every item seen so far, in its place: what arrives goes to the end, so that nothing moves under the pointer.
  let order = new Set();
  let items = [];
  let project;
  let chosenKey;

  function choose(key) {
    chosenKey = key;
    for (const item of items) item.card.ariaCurrent = item.key === key ? "true" : null;
  }

  async function load() {
    const where = scope();
    return { where, ...(await call("review", { ...where, limit: MOST_LISTED, repeats: false })) };
  }

  return latest(load, (found) => {
    if (project !== (project = found.where.projectId)) [order, items] = [new Set(), []];
    const before = items;
    const listed = Map.groupBy([...found.conflicts, ...found.captured.map((memory) => [memory])], keyOf);
    order = new Set([...order, ...listed.keys()]);
    selection.offer(found.captured);
    items = [...order]
      .filter((key) => listed.has(key))
      .map((key) => {
        const [memories] = listed.get(key);
        const [first] = memories;
        const parts = memories.length > 1 ? conflict(memories) : captured(first, found.replaced[first.id], selection);
        const card = html("article", { class: "card", tabindex: -1, onfocusin: () => choose(key) }, parts);
        return { key, card, revisions: memories.map(({ revision }) => revision).join() };
      });
    if (before.some(({ revisions }, index) => revisions !== items[index]?.revisions)) noteShift();

    const cards = items.map(({ card }) => card);
    const done = empty("Nothing to review", note("Conflicts and newly captured memories will wait for you here."));
    fill(body, cards.length ? html("div", { class: "rows cards" }, cards) : done);
    fill(summary, describe(found, cards.length)).hidden = selection.element.hidden = !cards.length;

    // Only the user's own decision moves the choice on. Otherwise their next key would hit a card not yet read.
    const index = before.findIndex(({ key }) => key === chosenKey);
    const next = items[Math.min(Math.max(index, 0), items.length - 1)];
    next?.card.setAttribute("data-next", "");
    const movesOn = !listed.has(chosenKey) && (isActing() || !before.length);
    choose(movesOn ? next?.key : chosenKey);
    if (movesOn && isActing()) next?.card.scrollIntoView({ block: "nearest" });
  });
}

const keyOf = (memories) => memories.map(({ id }) => id).join();

function describe(found, listed) {
  const parts = [
    found.conflictCount > 0 && counted(found.conflictCount, "conflict"),
    found.capturedCount > 0 && counted(found.capturedCount, "captured memory", "captured memories"),
  ];
  const rest = listed < waiting(found) ? `. ${number(listed)} are listed, and the rest follow as you decide` : "";
  return `${parts.filter(Boolean).join(" and ")}${rest}.`;
}

function conflict([older, newer]) {
  const side = (label, kept, dropped, key) =>
    html(
      "div",
      { class: "side" },
      text(kept),
      labels(kept),
      note(`As of ${moment(kept.updatedAt)}`),
      button(label, () => act("prefer", [kept, dropped]), { key }),
    );
  const both = button("Keep both", () => act("keep_both", [older, newer]), { key: "b", style: "quiet" });
  return [
    html("div", { class: "between" }, html("h2", { class: "warning" }, "Conflict"), both),
    html(
      "div",
      { class: "pair" },
      side("Keep the older", older, newer, "1"),
      side("Keep the newer", newer, older, "2"),
    ),
  ];
}

function captured(memory, replaced = [], selection) {
  const title = memory.tentative ? "Tentative, so not briefed" : "Newly captured";
  const relation = ({ status }) => (status === "superseded" ? "It replaced" : "In this project it overrides");
  return [
    html("h2", {}, check(title, selection.boxFor(memory))),
    html("div", {}, text(memory), labels(memory)),
    replaced.map((old) => related(relation(old), old)),
    html(
      "div",
      { class: "actions" },
      button("Keep", () => act("keep", [memory]), { key: "y" }),
      button("Merge", () => chooseMerge(memory), { key: "m" }),
      // One key is too little for erasing, so a drop only archives.
      button("Drop", () => act("archive", [memory]), { key: "d" }),
      button("Edit", () => edit(memory), { key: "e", style: "quiet" }),
      button("Forget", () => forget(memory), { key: "f", style: "quiet" }),
    ),
  ];
}

// The review queue: conflicts, outdated memories, repeats and captured memories, settled with one key each.

import { decided, isActing, noteShift, returned } from "./actions.js";
import { call, latest } from "./api.js";
import * as cards from "./cards.js";
import { empty, fill, heading, html, note } from "./dom.js";
import { counted, number } from "./format.js";
import { scope } from "./route.js";
import { selecting } from "./selection.js";

// Of each kind. Settling some brings in the next.
const MOST_LISTED = 200;

/** Without the repeats, which are too slow to count at every change. */
export const waiting = ({ conflictCount, outdatedCount, capturedCount }) =>
  conflictCount + outdatedCount + capturedCount;

export function review(main) {
  const summary = note("Looking through your prompts…");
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
  let known;

  function choose(key) {
    chosenKey = key;
    for (const item of items) item.card.ariaCurrent = item.key === key ? "true" : null;
  }

  /**
   * Repeats are slow to find, so they are looked for only on arrival, when a decision on one is undone or refused, and
   * when their prompts may have been forgotten.
   */
  async function load() {
    const where = scope();
    const isDue = !known || known.project !== where.projectId || returned().some(({ id }) => !id);
    const found = await call("review", { ...where, limit: MOST_LISTED, repeats: isDue });
    if (isDue) known = { project: where.projectId, repeats: found.repeats, deleted: found.deletedExchanges };
    if (known.repeats.length && known.deleted !== found.deletedExchanges) {
      known = null;
      return load();
    }
    return { where, ...found, repeats: known.repeats.filter(({ revision }) => !decided.has(revision)) };
  }

  function entries({ conflicts, outdated, repeats, captured, replaced, gone }) {
    const isCaptured = new Set(captured.map(({ id }) => id));
    return [
      ...conflicts.map((pair) => [pair, cards.conflict(pair, gone)]),
      ...outdated.filter(({ id }) => !isCaptured.has(id)).map((one) => [[one], cards.outdated(one, gone[one.id])]),
      ...repeats.map((one) => [[one], cards.repeat(one)]),
      ...captured.map((one) => [[one], cards.captured(one, replaced[one.id], gone[one.id], selection.boxFor(one))]),
    ];
  }

  return latest(load, (found) => {
    if (project !== (project = found.where.projectId)) [order, items] = [new Set(), []];
    const before = items;
    selection.offer(found.captured);
    const listed = new Map(entries(found).map(([subjects, parts]) => [keyOf(subjects), { subjects, parts }]));
    order = new Set([...order, ...listed.keys()]);
    items = [...order]
      .filter((key) => listed.has(key))
      .map((key) => {
        const { subjects, parts } = listed.get(key);
        const card = html("article", { class: "card", tabindex: -1, onfocusin: () => choose(key) }, parts);
        return { key, card, subjects, revisions: subjects.map(({ revision }) => revision).join() };
      });
    if (before.some(({ revisions }, index) => revisions !== items[index]?.revisions)) noteShift();

    const shown = items.map(({ card }) => card);
    const done = empty("Nothing to review", note("Conflicts, repeats, and outdated or new memories will wait here."));
    fill(body, shown.length ? html("div", { class: "rows cards" }, shown) : done);
    fill(summary, describe(found)).hidden = !shown.length;
    selection.element.hidden = !found.captured.length;

    // Only the user's own decision moves the choice on. Otherwise their next key would hit a card not yet read.
    const index = before.findIndex(({ key }) => key === chosenKey);
    const names = new Set(returned().map(nameOf));
    const back = items.find(({ subjects }) => subjects.every((subject) => names.has(nameOf(subject))));
    const next = back ?? items[Math.min(Math.max(index, 0), items.length - 1)];
    next?.card.setAttribute("data-next", "");
    const movesOn = back || (!listed.has(chosenKey) && (isActing() || !before.length));
    choose(movesOn ? next?.key : chosenKey);
    if (movesOn && isActing()) next?.card.scrollIntoView({ block: "nearest" });
  });
}

/** A repeat has no id. */
const nameOf = ({ id, revision }) => id ?? revision;

const keyOf = (subjects) => subjects.map(nameOf).join();

function describe(found) {
  const parts = [
    found.conflictCount > 0 && counted(found.conflictCount, "conflict"),
    found.outdatedCount > 0 && counted(found.outdatedCount, "outdated memory", "outdated memories"),
    found.repeats.length > 0 && counted(found.repeats.length, "repeat"),
    found.capturedCount > 0 && counted(found.capturedCount, "captured memory", "captured memories"),
  ];
  const unlisted = waiting(found) - found.conflicts.length - found.outdated.length - found.captured.length;
  const rest = unlisted > 0 ? ` ${number(unlisted)} of them follow as you decide.` : "";
  return `${new Intl.ListFormat("en-GB").format(parts.filter(Boolean))}.${rest}`;
}

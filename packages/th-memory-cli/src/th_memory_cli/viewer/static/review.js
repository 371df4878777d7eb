// The review queue: open conflicts, then newly captured memories, each settled with one click or key.

import { call, change, latest } from "./api.js";
import { notify } from "./dialog.js";
import { button, empty, fill, heading, html, note } from "./dom.js";
import { chooseMerge, edit, forget, keep, merge } from "./editing.js";
import { labels, text } from "./record.js";
import { scope } from "./route.js";

// The facade's limit, for conflicts and for captured memories each. Settling some brings in the next.
const MOST_LISTED = 50;

export const queue = () => call("review", { ...scope(), limit: MOST_LISTED });

/** How many items wait, as text, or "" for none. */
export function waiting({ conflicts, captured }) {
  const more = Math.max(conflicts.length, captured.length) === MOST_LISTED;
  return `${conflicts.length + captured.length || ""}${more ? "+" : ""}`;
}

export function review(main) {
  const body = html("div", {});
  fill(
    main,
    html(
      "div",
      { class: "page" },
      heading("Review", "Settle conflicts, and check what was learned from your prompts."),
      body,
    ),
  );
  let position = 0;

  function onfocusin({ currentTarget: rows, target }) {
    position = [...rows.children].indexOf(target.closest(".card"));
    [...rows.children].forEach((card, index) => (card.ariaCurrent = index === position ? "true" : null));
  }

  const reload = latest(queue, ({ conflicts, captured }) => {
    const cards = [
      ...conflicts.map((pair) => conflict(pair, once)),
      ...captured.map((memory) => capture(memory, once)),
    ];
    const done = empty("Nothing to review", note("Conflicts and newly captured memories will wait for you here."));
    fill(body, cards.length ? html("div", { class: "rows cards", onfocusin }, cards) : done);
    const current = cards[Math.min(position, cards.length - 1)];
    if (current) current.ariaCurrent = "true";
    if (!document.activeElement.matches("select")) current?.focus();
  });

  // Until the next card is on screen, a second press would hit the one that was just settled.
  let deciding = false;
  const once = (decide) => async () => {
    if (deciding) return;
    deciding = true;
    try {
      await decide();
      await reload();
    } finally {
      deciding = false;
    }
  };

  return reload;
}

function conflict([older, newer], once) {
  const side = (label, kept, retired, key) =>
    html(
      "div",
      { class: "side" },
      text(kept),
      labels(kept),
      button(
        label,
        once(() => merge(retired.id, kept.id)),
        { key },
      ),
    );
  async function keepBoth() {
    await change("link", { sourceId: newer.id, targetId: older.id, relation: "related_to" });
    notify(`Kept both #${older.id} and #${newer.id}.`);
  }
  return card(
    html(
      "div",
      { class: "between" },
      html("h2", { class: "warning" }, "Conflict"),
      button("Keep both", once(keepBoth), { key: "b", style: "quiet" }),
    ),
    html(
      "div",
      { class: "pair" },
      side("Keep the older", older, newer, "1"),
      side("Keep the newer", newer, older, "2"),
    ),
  );
}

function capture(memory, once) {
  // One key is too little for erasing, so a drop only archives.
  async function drop() {
    await change("update", { id: memory.id, status: "archived" });
    notify([`Dropped #${memory.id} into the archive. `, button("Keep it after all", () => keep(memory), { key: "u" })]);
  }
  return card(
    html("h2", {}, "Newly captured"),
    html("div", {}, text(memory), labels(memory)),
    html(
      "div",
      { class: "actions" },
      button(
        "Keep",
        once(() => keep(memory)),
        { key: "y" },
      ),
      button(
        "Merge",
        once(() => chooseMerge(memory)),
        { key: "m" },
      ),
      button("Drop", once(drop), { key: "d" }),
      button("Edit", () => edit(memory), { key: "e", style: "quiet" }),
      button("Forget", () => forget(memory), { key: "f", style: "quiet" }),
    ),
  );
}

const card = (...children) => html("article", { class: "card", tabindex: -1 }, children);

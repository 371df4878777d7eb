// Ticking captured memories, to keep or drop many at once.

import { act } from "./actions.js";
import { button, check, fill, html } from "./dom.js";

/** Ticks belong to revisions, so a memory that changes loses its tick. */
export function selecting() {
  const ticked = new Set();
  const boxes = new Map();
  let offered = [];
  const chosen = () => offered.filter(({ revision }) => ticked.has(revision));
  const all = html("input", { type: "checkbox", onchange: () => tick(offered, all.checked) });
  const [keep, drop] = ["keep", "archive"].map((action) => button("", () => act(action, chosen())));
  const element = html("div", { class: "actions selection" }, check("Select all", all), keep, drop);

  function tick(memories, on) {
    for (const { revision } of memories) ticked[on ? "add" : "delete"](revision);
    for (const [revision, box] of boxes) box.checked = ticked.has(revision);
    const { length } = chosen();
    all.checked = length > 0 && length === offered.length;
    all.indeterminate = length > 0 && !all.checked;
    all.disabled = !offered.length;
    fill(keep, `Keep ${length}`).disabled = fill(drop, `Drop ${length}`).disabled = !length;
  }

  function offer(memories) {
    offered = memories;
    boxes.clear();
    tick([], false);
  }

  function boxFor(memory) {
    const onchange = ({ target }) => tick([memory], target.checked);
    const box = html("input", {
      type: "checkbox",
      checked: ticked.has(memory.revision),
      "aria-keyshortcuts": "x",
      onchange,
    });
    boxes.set(memory.revision, box);
    return box;
  }

  return { element, offer, boxFor };
}

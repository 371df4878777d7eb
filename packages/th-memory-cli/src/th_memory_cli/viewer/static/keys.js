// Shortcuts. A key presses the control that declares it in `aria-keyshortcuts`, and the arrows move through `.rows`.

import { acted, isActing } from "./actions.js";
import { settled } from "./api.js";
import { ask } from "./dialog.js";
import { html, isShown } from "./dom.js";

const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const SHORTCUTS = [
  ["/", "Search"],
  ["j k ↓ ↑", "Next, previous"],
  ["n", "Add a memory"],
  ["e", "Edit"],
  ["p", "Pin, unpin"],
  ["a", "Archive, restore"],
  ["f", "Forget"],
  ["1 2 b", "Conflict: keep the first, the second or both"],
  ["y m d", "In Review: keep, merge, drop or dismiss"],
  ["x", "Select it, to decide many at once"],
  ["s", "Save the selected passage of a conversation"],
  ["u", "Undo"],
  ["Esc", "Close"],
];

/** Keys that were pressed while an action was under way. */
const waiting = [];

/** `search` answers to `/`, the one key that has no control of its own in every view. */
export function onKey(event, search) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = keyOf(event);
  const { target } = event;
  if (target.type === "search" && ["ArrowDown", "Enter", "Escape"].includes(key)) return leaveSearch(event);
  if (target.matches("textarea, input:not([type=checkbox]), dialog select")) return;
  // A list takes letters for its own choices. Esc leaves it, for the shortcuts.
  if (target.matches("select, option")) return key === "Escape" && document.querySelector("main").focus();
  // A key that is held down must not decide a whole queue.
  if (event.repeat && !(key in STEPS)) return;

  if (key === "/" && within() === document) {
    event.preventDefault();
    search();
  } else if ((isActing() || waiting.length) && (key in STEPS || /^\w$/.test(key))) {
    event.preventDefault();
    if (waiting.push(key) === 1) catchUp();
  } else if (run(key)) {
    event.preventDefault();
  }
}

const within = () => document.querySelector("dialog[open]") ?? document;

const run = (key) => (key in STEPS ? move(within(), STEPS[key]) : press(within(), key));

/** After a refusal the page is not as the user thought, and its notice says that nothing more was done. */
async function catchUp() {
  try {
    for (; waiting.length; waiting.shift()) {
      await acted();
      await settled();
      run(waiting[0]);
    }
  } catch {
    waiting.length = 0;
  }
}

export function showShortcuts() {
  const keys = (names) =>
    html(
      "dt",
      {},
      names.split(" ").map((name) => html("kbd", {}, name)),
    );
  const rows = SHORTCUTS.map(([names, action]) => [keys(names), html("dd", {}, action)]);
  ask("Keyboard shortcuts", html("dl", { class: "facts" }, rows));
}

/** A Thai layout types other letters, and `/` on the 2 key, so there the key's position counts. */
function keyOf({ key, code, shiftKey }) {
  if (code.startsWith("Digit") && !shiftKey) return code.at(-1);
  if (/^[ -~]$/.test(key)) return key.toLowerCase();
  if (/^[ -~]+$/.test(key)) return key;
  if (code === "Slash") return shiftKey ? "?" : "/";
  return code.replace("Key", "").toLowerCase();
}

/** The results may still be those of the letter before. Esc would erase the search. */
async function leaveSearch(event) {
  event.preventDefault();
  if (event.key === "Escape") return document.querySelector("main").focus();
  await settled();
  stepTo(document.querySelector(".rows > *"));
}

/** When the chosen item has left the list, `data-next` marks the one that took its place. */
function move(within, step) {
  const rows = [...within.querySelectorAll(".rows > *")];
  const current = within.querySelector(".rows > [aria-current]");
  const next = Math.max(rows.indexOf(within.querySelector(".rows > [data-next]")), 0);
  return stepTo(rows[current ? rows.indexOf(current) + step : Math.max(next + Math.min(step, 0), 0)]);
}

function stepTo(row) {
  if (!row || !isShown(row)) return false;
  row.focus({ focusVisible: true });
  row.dispatchEvent(new Event("step"));
  return true;
}

function press(within, key) {
  const control = [...within.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`)].find(
    (found) => isShown(found) && !found.closest(".rows > :not([aria-current]), [aria-busy]"),
  );
  control?.click();
  return control;
}

// Shortcuts. A key presses the control that declares it in `aria-keyshortcuts`, and the arrows move through `.rows`.

import { ask } from "./dialog.js";
import { html } from "./dom.js";

const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const SHORTCUTS = [
  ["/", "Search"],
  ["j k ↓ ↑", "Next, previous"],
  ["n", "Add a memory"],
  ["e", "Edit"],
  ["f", "Forget"],
  ["1 2 b", "Conflict: keep the first, the second or both"],
  ["y m d", "Newly captured: keep, merge or drop"],
  ["u", "Keep what was just dropped"],
  ["Esc", "Close"],
];

/** `search` answers to `/`, the one key that has no control of its own in every view. */
export function onKey(event, search) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = keyOf(event);
  const within = document.querySelector("dialog[open]") ?? document;
  const leavesSearch = event.target.type === "search" && ["ArrowDown", "Enter"].includes(key);
  if (!leavesSearch && event.target.matches("input, textarea, select")) return;

  if (key === "/" && within === document) {
    event.preventDefault();
    search();
  } else if (leavesSearch || key in STEPS) {
    if (move(within, STEPS[key] ?? 1, leavesSearch)) event.preventDefault();
  } else if (!event.repeat && press(within, key)) {
    // Never on a repeat: a key that is held down must not decide a whole queue.
    event.preventDefault();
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
  if (/^[ -~]+$/.test(key)) return key;
  if (code === "Slash") return shiftKey ? "?" : "/";
  return code.replace("Key", "").toLowerCase();
}

function move(within, step, fromTop) {
  const rows = [...within.querySelectorAll(".rows > *")];
  const current = within.querySelector(".rows > :focus") ?? within.querySelector(".rows > [aria-current]");
  const row = rows[fromTop ? 0 : rows.indexOf(current) + step];
  row?.focus({ focusVisible: true });
  return row?.matches(":focus");
}

function press(within, key) {
  const control = [...within.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`)].find(
    (found) => found.offsetParent && !found.closest(".rows > :not([aria-current])"),
  );
  control?.click();
  return control;
}

// Saving the text that is selected in a conversation.

import { button } from "./dom.js";
import { addFrom } from "./editing.js";

const GAP_PX = 8;

/** The selected text, if it starts inside `element`. */
export function selectedIn(element) {
  const selection = getSelection();
  return selection.rangeCount && element.contains(selection.getRangeAt(0).startContainer)
    ? String(selection).trim()
    : "";
}

/**
 * A button that follows the selection in `pane`; call `follow` after drawing there. `exchangeOf` gives the exchange
 * that a `.turn` shows.
 */
export function passageButton(pane, exchangeOf) {
  let turn;
  const save = () => addFrom(exchangeOf(turn), selectedIn(turn));
  const element = button("Save passage", save, { key: "s", style: "primary passage" });
  element.hidden = true;
  // A press would otherwise end the selection before the click.
  element.addEventListener("pointerdown", (event) => event.preventDefault());

  function follow() {
    turn = [...pane.querySelectorAll(".turn")].find(selectedIn);
    element.hidden = !turn;
    if (!turn) return;
    const [end, frame] = [[...getSelection().getRangeAt(0).getClientRects()].at(-1), pane.getBoundingClientRect()];
    const left = Math.min(
      end.right - frame.left - element.offsetWidth / 2,
      pane.clientWidth - element.offsetWidth - GAP_PX,
    );
    element.style.left = `${Math.max(left, GAP_PX)}px`;
    element.style.top = `${end.bottom - frame.top + pane.scrollTop + GAP_PX}px`;
  }
  document.onselectionchange = follow;
  return { element, follow };
}

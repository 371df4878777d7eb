// Moving through a list that comes in pages.

import { html } from "./dom.js";
import { number } from "./format.js";

/** `addressAt` gives the address of a page, counted from 0. */
export function pager({ total, offset, limit }, addressAt, [back, on] = ["Previous", "Next"]) {
  const [page, pages] = [Math.floor(offset / limit), Math.ceil(total / limit)];
  if (!total || (pages === 1 && page === 0)) return null;
  const turn = (label, index) => html("a", { href: index >= 0 && index < pages && addressAt(index) }, label);
  function onchange({ target }) {
    if (target.reportValidity()) location.hash = addressAt(target.value - 1);
  }
  const jump = html("input", { type: "number", min: 1, max: pages, required: true, value: page + 1, onchange });
  return html(
    "div",
    { class: "pager" },
    turn(back, Math.min(page, pages) - 1),
    html("label", {}, "Page ", jump, ` of ${number(pages)}`),
    turn(on, page + 1),
  );
}

/** `11 to 20 of `, or nothing if the page shows all. */
export const range = ({ total, offset }, shown) =>
  total > shown ? `${number(offset + 1)} to ${number(offset + shown)} of ` : "";

// The as-of date, which the list and the briefing share.

import { html } from "./dom.js";
import { adjust, route } from "./route.js";

export function dateFilter() {
  function onchange() {
    // A year passes through 0002, 0020 and 0202 while it is typed.
    if (input.validity.valid) adjust({ asOf: input.value, page: null, id: null });
  }
  const input = html("input", { type: "date", min: "1970-01-01", max: "9998-12-31", onchange });
  return {
    element: html("label", { class: "as-of" }, "As of", input),
    update({ disabled = false } = {}) {
      input.disabled = disabled;
      if (input !== document.activeElement) input.value = route().asOf ?? "";
    },
  };
}

// A list beside the item that is chosen in it, for conversations and for files. The address names that item by `id`.

import { fill, html, isShown } from "./dom.js";
import { address, adjust, keepPlace, route } from "./route.js";

export const closeItem = () => adjust({ id: null, from: null });

/** `above` stands over the list. */
export function split(main, label, ...above) {
  const results = html("div", { class: "results" });
  const pane = html("article", { class: "detail", "aria-label": label, tabindex: -1 });
  const finder = html("div", { class: "finder" }, html("div", { class: "filters", role: "search" }, above), results);
  const frame = html("div", { class: "split reading" }, finder, pane);
  fill(main, frame);
  let place;

  return {
    pane,

    /** On a narrow screen the item would cover the list, so there it awaits Enter. */
    row(id, ...children) {
      const onstep = ({ target }) => (isShown(pane) ? adjust({ id, from: null }) : mark((row) => row === target));
      return html("a", { class: "row", href: address({ id, from: null }), "data-id": id, onstep }, children);
    },

    showList(...children) {
      const hadFocus = results.contains(document.activeElement);
      fill(results, children);
      if (hadFocus) main.focus();
      if (results.isConnected) keepPlace(results, place !== (place = address({ id: null, from: null })));
    },

    /** Call it as soon as the address has changed. */
    follow: () => frame.classList.toggle("opened", Boolean(route().id)),

    showChoice: (id) => mark((row) => row.dataset.id === String(id)),
  };

  function mark(isChosen) {
    const rows = [...results.querySelectorAll(".row")];
    const chosen = rows.find(isChosen);
    for (const row of rows) {
      row.ariaCurrent = row === chosen ? "true" : null;
      row.tabIndex = row === (chosen ?? rows[0]) ? 0 : -1;
    }
  }
}

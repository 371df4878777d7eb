// The first view: a page of results beside the chosen memory.

import { noteShift } from "./actions.js";
import { call, find, latest } from "./api.js";
import { closeDetail, detail } from "./detail.js";
import { button, empty, fill, html, isShown, note, restoreFocus } from "./dom.js";
import { describe, filters, nothingFound, searchArguments } from "./finding.js";
import { forgotten } from "./forgetting.js";
import { pager } from "./pager.js";
import { labels, text } from "./record.js";
import { address, adjust, keepPlace, route, scope } from "./route.js";

// The choice is a memory and never a position, so it stays when others come and go.
let choice;
addEventListener("popstate", () => (choice = null));

export function memories(main) {
  const controls = filters();
  const summary = html("p", { class: "note", "aria-live": "polite" });
  const results = html("div", { class: "results" });
  const pane = html("article", { class: "detail", "aria-label": "The chosen memory", tabindex: -1 });
  const finder = html("div", { class: "filters", role: "search" }, controls.elements, summary);
  const split = html("div", { class: "split" }, html("div", { class: "finder" }, finder, results), pane);
  fill(main, split);

  let page = { hits: [] };
  let asked;
  let paging;
  let shown;
  let position = 0;

  function chosenId() {
    const ids = page.hits.map(({ memory }) => memory.id);
    choice = Number(route().id) || choice;
    if (!route().id && (!choice || forgotten.has(choice))) {
      const from = Math.max(ids.indexOf(choice), 0);
      choice = [...ids.slice(from), ...ids.toReversed()].find((id) => !forgotten.has(id));
    }
    return choice;
  }

  const showChosen = latest(
    async () => {
      const id = chosenId();
      const found = id && (await find(id));
      const index = page.hits.findIndex(({ memory, score }) => memory.id === id && score > 0);
      return { id, found, ranking: index >= 0 && { hits: page.hits, index, rank: page.search.offset + index + 1 } };
    },
    ({ id, found, ranking }) => {
      if (pane.contains(document.activeElement)) pane.focus();
      fill(pane, found ? detail(found, ranking) : nothingChosen(id));
      if (id !== shown?.id) pane.scrollTop = 0;
      else if (found?.memory.revision !== shown?.revision) noteShift();
      shown = id && { id, revision: found?.memory.revision };
    },
  );

  const showPage = latest(
    async () => {
      const [search, place] = [searchArguments(), asked];
      const found = await call("browse", search);
      const withHistory =
        found.total || (await call("browse", { everywhere: true, includeHistory: true, limit: 1 })).total;
      const files = search.only === "own" ? await call("followed_files", scope()) : [];
      const hasFiles = files.some(({ memories }) => memories > 0);
      return { ...found, search, place, withHistory, hasFiles };
    },
    (found) => {
      const isNew = found.place !== page.place;
      if (isNew) choice = null;
      page = found;
      fill(summary, describe(page));
      const rows = html("div", { class: "rows" }, page.hits.map(row));
      const pages = pager({ total: page.total, ...page.search }, (index) => address({ page: index, id: null }));
      fill(results, page.hits.length ? rows : nothingFound(page), pages);
      if (results.isConnected) keepPlace(results, isNew);
    },
  );

  async function choose() {
    const id = chosenId();
    const rows = [...results.querySelectorAll(".row")];
    const chosen = rows.find((link) => Number(link.dataset.id) === id);
    position = chosen ? rows.indexOf(chosen) : Math.min(position, rows.length - 1);
    rows.forEach((link, index) => {
      link.ariaCurrent = link === chosen ? "true" : null;
      link.toggleAttribute("data-next", index === position);
      // The list is one stop for Tab; the arrows move within it.
      link.tabIndex = index === position ? 0 : -1;
    });
    if (results.querySelector(".row:focus")) chosen?.focus({ preventScroll: true });
    restoreFocus();
    // Until it shows the chosen memory, its keys would act on another.
    if (id !== shown?.id) pane.ariaBusy = "true";
    await showChosen();
    pane.ariaBusy = null;
  }

  function row({ memory, matched, conflictsWith, outdated }) {
    // Beside the list, the detail follows the keyboard. On a narrow screen it would cover the list, so it awaits Enter.
    function onstep() {
      choice = memory.id;
      adjust({ id: isShown(pane) && memory.id });
    }
    const attributes = { class: "row", href: address({ id: memory.id }), "data-id": memory.id, onstep };
    const terms = matched.length ? matched : page.search.query.split(/\s+/).filter(Boolean);
    return html("a", attributes, text(memory, terms, !matched.length), labels(memory, { conflictsWith, outdated }));
  }

  return async function update({ changed }) {
    controls.update();
    split.classList.toggle("opened", Boolean(route().id));
    if (asked !== (asked = address({ id: null })) || changed) paging = showPage();
    await paging;
    if (!results.isConnected) return;
    keepPlace(results, false);
    await choose();
  };
}

function nothingChosen(id) {
  if (id) return empty("No such memory", note("It may have been forgotten."), button("Back to the list", backToList));
  return html("div", { class: "empty" }, note("A memory’s origin, versions and links appear here."));
}

function backToList() {
  choice = null;
  closeDetail();
}

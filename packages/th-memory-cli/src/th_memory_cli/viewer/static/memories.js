// The first view: search, filters and a page of results, beside the chosen memory.

import { call, choices, latest } from "./api.js";
import { dateFilter } from "./dates.js";
import { detail } from "./detail.js";
import { button, empty, fill, html, note, options } from "./dom.js";
import { counted, endOfDay, number, titled } from "./format.js";
import { labels, text } from "./record.js";
import { address, adjust, route, scope } from "./route.js";

const PAGE_SIZE = 50;
const STATUSES = [["", "Current"], ["any", "Any status"], ...choices.statuses.map((name) => [name, titled(name)])];
const TYPES = [["", "Any type"], ...choices.types.map((name) => [name, titled(name)])];
// The facade reads these from the whole history, where a date means nothing.
const HISTORY = ["any", "superseded", "archived"];

export function memories(main) {
  const oninput = ({ target }) => adjust({ [target.name]: target.value, page: null, id: null });
  const placeholder = "Search in Thai or English · ค้นหา";
  const controls = [
    html("input", { type: "search", name: "q", "aria-label": "Search", placeholder, spellcheck: "false", oninput }),
    html("select", { name: "type", "aria-label": "Type", oninput }, options(TYPES)),
    html("select", { name: "status", "aria-label": "Status", oninput }, options(STATUSES)),
  ];
  const date = dateFilter();
  const summary = html("p", { class: "note", "aria-live": "polite" });
  const results = html("div", { class: "results" });
  const pane = html("article", { class: "detail", "aria-label": "The chosen memory", tabindex: -1 });
  const filters = html("div", { class: "filters", role: "search" }, controls, date.element, summary);
  const split = html("div", { class: "split" }, html("div", { class: "finder" }, filters, results), pane);
  fill(main, split);

  let page = { hits: [], search: {} };
  let searched;
  let shownId;

  const chosenId = () => Number(route().id) || page.hits[0]?.memory.id;

  const showChosen = latest(
    async () => chosenId() && call("show", { id: chosenId() }).catch(unlessGone),
    (found) => {
      const index = page.hits.findIndex((hit) => hit.memory.id === found?.memory.id);
      const ranking = page.search.query &&
        index >= 0 && { hits: page.hits, index, rank: page.search.offset + index + 1 };
      if (pane.contains(document.activeElement)) pane.focus();
      fill(pane, found ? detail(found, ranking) : nothingChosen());
      if (found?.memory.id !== shownId) pane.scrollTop = 0;
      shownId = found?.memory.id;
    },
  );

  const showPage = latest(
    async () => {
      const search = searchArguments();
      return { search, ...(await call("browse", search)) };
    },
    (found) => {
      const hadFocus = results.contains(document.activeElement);
      if (JSON.stringify(found.search) !== JSON.stringify(page.search)) results.scrollTop = 0;
      page = found;
      fill(summary, page.hits.length > 0 && describe(page));
      fill(
        results,
        page.hits.length ? [html("div", { class: "rows" }, page.hits.map(row)), pager(page)] : nothingFound(),
      );
      choose();
      if (hadFocus) results.querySelector("[aria-current]")?.focus();
    },
  );

  function choose() {
    const chosen = results.querySelector(`[data-id="${chosenId()}"]`);
    for (const link of results.querySelectorAll(".row")) {
      link.ariaCurrent = link === chosen ? "true" : null;
      // The list is one stop for Tab; the arrows move within it.
      link.tabIndex = (chosen ? link === chosen : !link.previousSibling) ? 0 : -1;
    }
    split.classList.toggle("opened", Boolean(route().id));
    return showChosen();
  }

  function row({ memory, matched, conflictsWith }) {
    // Beside the list, the detail follows the keyboard. On a narrow screen it would cover the list, so it awaits Enter.
    function onfocus({ target }) {
      if (pane.offsetParent && target.matches(":focus-visible")) adjust({ id: memory.id });
    }
    const attributes = { class: "row", href: address({ id: memory.id }), "data-id": memory.id, onfocus };
    return html("a", attributes, text(memory, matched), labels(memory, conflictsWith));
  }

  return function update({ changed }) {
    const now = route();
    for (const control of controls)
      if (control.value !== (now[control.name] ?? "")) control.value = now[control.name] ?? "";
    date.update({ disabled: HISTORY.includes(now.status) });
    const search = JSON.stringify(searchArguments());
    if (search === searched && !changed) return choose();
    searched = search;
    return showPage();
  };
}

function searchArguments() {
  const { q = "", type, status, asOf, page = 0 } = route();
  const held = status === "any" ? { includeHistory: true } : { status, asOf: endOfDay(asOf) };
  return { query: q.trim(), type, ...held, ...scope(), limit: PAGE_SIZE, offset: page * PAGE_SIZE };
}

function describe({ hits, more, search: { query, offset } }) {
  const range = `${number(offset + 1)} to ${number(offset + hits.length)}`;
  const amount = more || offset ? range : counted(hits.length, "memory", "memories");
  return `${amount}, ${query ? "best match" : "newest"} first`;
}

function pager({ more, search: { offset } }) {
  const turn = (label, step) => button(label, () => adjust({ page: offset / PAGE_SIZE + step, id: null }));
  return html("div", { class: "actions" }, offset > 0 && turn("Previous", -1), more && turn("Next", 1));
}

function nothingFound() {
  const { view, id, ...filters } = route();
  if (Object.keys(filters).length) {
    const clear = button("Clear the search and filters", () => (location.hash = view));
    return empty(
      "No memory matches",
      note("Try other words, another project or any status."),
      clear,
    );
  }
  const step = (command, purpose) => [html("dt", {}, html("code", {}, command)), html("dd", {}, purpose)];
  return empty(
    "Nothing is remembered yet",
    note("Tell your agent “remember that we deploy on Fridays” or “จำไว้ว่าตอบเป็นภาษาไทย”, and it will appear here."),
    html(
      "dl",
      { class: "facts" },
      step("th-memory setup", "Connect your coding agents"),
      step("th-memory backfill", "See what your past conversations would teach it"),
    ),
    button("Add the first memory", () => document.getElementById("add").click(), { style: "primary" }),
  );
}

function nothingChosen() {
  const back = button("Back to the list", () => adjust({ id: null }));
  if (route().id) return empty("No such memory", note("It may have been forgotten."), back);
  return html("div", { class: "empty" }, note("A memory’s origin, versions and links appear here."));
}

function unlessGone(error) {
  if (error.status !== 404) throw error;
}

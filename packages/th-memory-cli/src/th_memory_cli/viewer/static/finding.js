// What surrounds the list of memories: the search, the filters, the pager, and what is said when nothing matches.

import { choices } from "./api.js";
import { dateFilter } from "./dates.js";
import { button, code, empty, html, note, options } from "./dom.js";
import { add } from "./editing.js";
import { endOfDay, memoryCount, number, titled } from "./format.js";
import { address, adjust, route, scope } from "./route.js";

const PAGE_SIZE = 50;
const STATUSES = [["", "Current"], ["any", "Any status"], ...choices.statuses.map((name) => [name, titled(name)])];
const TYPES = [["", "Any type"], ...choices.types.map((name) => [name, titled(name)])];
const SUBSETS = Object.entries({
  "": "All",
  global: "Global only",
  firm: "Firm",
  tentative: "Tentative",
  pinned: "Pinned",
  guards: "Guards",
  paths: "With paths",
  shared: "Shared",
});
// The facade reads these from the whole history, where a date means nothing.
const HISTORY = ["any", "superseded", "archived"];
const NO_FILTERS = { q: null, type: null, status: null, only: null, asOf: null, page: null, id: null };

export function filters() {
  const oninput = ({ target }) => adjust({ [target.name]: target.value, page: null, id: null });
  const placeholder = "Search in Thai or English · ค้นหา";
  const controls = [
    html("input", { type: "search", name: "q", "aria-label": "Search", placeholder, spellcheck: "false", oninput }),
    html("select", { name: "only", "aria-label": "Show", oninput }, options(SUBSETS)),
    html("select", { name: "type", "aria-label": "Type", oninput }, options(TYPES)),
    html("select", { name: "status", "aria-label": "Status", oninput }, options(STATUSES)),
  ];
  const date = dateFilter();
  function update() {
    const now = route();
    for (const control of controls)
      if (control.value !== (now[control.name] ?? "")) control.value = now[control.name] ?? "";
    date.update({ disabled: HISTORY.includes(now.status) });
  }
  return { elements: [controls, date.element], update };
}

export function searchArguments() {
  const { q = "", type, status, only, asOf, page } = route();
  const held = { status: status === "any" ? null : status, includeHistory: status === "any", asOf: endOfDay(asOf) };
  return { query: q.trim(), type, only, ...held, ...scope(), limit: PAGE_SIZE, offset: page * PAGE_SIZE || 0 };
}

export function describe({ hits, total, search: { query, offset } }) {
  const range = total > hits.length ? `${number(offset + 1)} to ${number(offset + hits.length)} of ` : "";
  return `${range}${memoryCount(total)}, ${query ? "best match" : "newest"} first`;
}

export function pager({ total, search: { offset } }) {
  const [page, pages] = [offset / PAGE_SIZE, Math.ceil(total / PAGE_SIZE)];
  if (!total || (pages === 1 && page === 0)) return null;
  const addressAt = (index) => address({ page: index, id: null });
  const turn = (label, index) => html("a", { href: index >= 0 && index < pages && addressAt(index) }, label);
  function onchange({ target }) {
    if (target.reportValidity()) location.hash = addressAt(target.value - 1);
  }
  const jump = html("input", { type: "number", min: 1, max: pages, required: true, value: page + 1, onchange });
  return html(
    "div",
    { class: "pager" },
    turn("Previous", Math.min(page, pages) - 1),
    html("label", {}, "Page ", jump, ` of ${number(pages)}`),
    turn("Next", page + 1),
  );
}

/** `withHistory` counts the whole store. */
export function nothingFound({ total, withHistory }) {
  const go = (label, changes) => button(label, () => (location.hash = address(changes)));
  if (total) return empty("The list ends before this page");
  if (Object.keys(NO_FILTERS).some((name) => name !== "id" && route()[name])) {
    const advice = note("Try other words, another project or any status.");
    return empty("No memory matches", advice, go("Clear the search and filters", NO_FILTERS));
  }
  if (withHistory) {
    const advice = note("The store’s memories are archived, replaced, expired or another project’s.");
    return empty("No current memory here", advice, go("Show them all", { status: "any", project: null }));
  }
  const step = (command, purpose) => [html("dt", {}, code(command)), html("dd", {}, purpose)];
  return empty(
    "Nothing is remembered yet",
    note("Tell your agent “remember that we deploy on Fridays” or “จำไว้ว่าตอบเป็นภาษาไทย”, and it will appear here."),
    html(
      "dl",
      { class: "facts" },
      step("th-memory setup", "Connect your coding agents"),
      step("th-memory backfill", "See what your past conversations would teach it"),
    ),
    button("Add the first memory", add, { style: "primary" }),
  );
}

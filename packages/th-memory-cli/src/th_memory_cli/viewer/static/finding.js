// What surrounds the list of memories: the search, the filters, and what is said when nothing matches.

import { choices } from "./api.js";
import { dateFilter } from "./dates.js";
import { button, code, empty, html, note, options, searchBox } from "./dom.js";
import { add } from "./editing.js";
import { lateIn, memoryCount, titled } from "./format.js";
import { range } from "./pager.js";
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
  followed: "From files",
});
// The facade reads these from the whole history, where a date means nothing.
const HISTORY = ["any", "superseded", "archived"];
const NO_FILTERS = { q: null, type: null, status: null, only: null, asOf: null, page: null, id: null };

export function filters() {
  const oninput = ({ target }) => adjust({ [target.name]: target.value, page: null, id: null });
  const controls = [
    searchBox("Search in Thai or English · ค้นหา", oninput),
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
  const held = { status: status === "any" ? null : status, includeHistory: status === "any", asOf: lateIn(asOf) };
  // A few followed files would bury all else, so their memories come only when something is asked for.
  const subset = only ?? (q.trim() || type || status ? null : "own");
  return { query: q.trim(), type, only: subset, ...held, ...scope(), limit: PAGE_SIZE, offset: page * PAGE_SIZE || 0 };
}

export function describe({ hits, total, search, hasFiles }) {
  const order = search.query ? "best match" : "newest";
  return [
    hits.length > 0 && `${range({ total, ...search }, hits.length)}${memoryCount(total)}, ${order} first`,
    hasFiles && html("a", { href: address({ view: "files" }) }, "More in followed files"),
  ];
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
    const advice = note(
      "The store’s memories are archived, replaced, expired or another project’s, or they come from followed files.",
    );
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

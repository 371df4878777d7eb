// What is on screen lives in the address, `#memories?q=deploy&id=7`, so that Back, reload and new tabs work.

import { choices } from "./api.js";

export function route() {
  const [view, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "memories" };
}

/** The address with `changes` made. Another view keeps only the project and the date. */
export function address(changes) {
  const now = route();
  const kept = (changes.view ?? now.view) === now.view ? now : { project: now.project, asOf: now.asOf };
  const { view, ...rest } = { ...kept, ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  return `#${view}${query && "?"}${query}`;
}

/** Of a memory, or of the turn that an exchange or an entry of the log belongs to. */
export const addressOf = (id) =>
  address({ view: id < choices.firstLogId ? "memories" : "conversations", id, from: null });

/** Change the address without adding to the browser's history. */
export function adjust(changes) {
  history.replaceState(null, "", address(changes));
  dispatchEvent(new Event("hashchange"));
}

let placedEntry;

/**
 * Call after drawing. Back and reload return `scroller` to where it was; a new entry in the history starts at the top
 * if its content `isNew`.
 */
export function keepPlace(scroller, isNew) {
  if (!history.state) history.replaceState(crypto.randomUUID(), "");
  const entry = history.state;
  if (entry !== placedEntry) scroller.scrollTop = sessionStorage[entry] ?? (isNew ? 0 : scroller.scrollTop);
  placedEntry = entry;
  scroller.onscroll = () => {
    if (history.state === entry) sessionStorage[entry] = scroller.scrollTop;
  };
  scroller.onscroll();
}

/** The chosen project, as arguments for the facade. */
export function scope() {
  const { project } = route();
  return project ? { projectId: project } : { everywhere: true };
}

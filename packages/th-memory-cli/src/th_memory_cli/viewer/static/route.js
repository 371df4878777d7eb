// What is on screen lives in the address, `#memories?q=deploy&id=7`, so that Back, reload and new tabs work.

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

export const addressOf = (id) => address({ view: "memories", id });

/** Change the address without adding to the browser's history. */
export function adjust(changes) {
  history.replaceState(null, "", address(changes));
  dispatchEvent(new Event("hashchange"));
}

/** The chosen project, as arguments for the facade. */
export function scope() {
  const { project } = route();
  return project ? { projectId: project } : { everywhere: true };
}

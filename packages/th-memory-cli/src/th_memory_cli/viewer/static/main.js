// The frame around the views. A view draws itself into `main` and returns the function that brings it up to date.

import { activity } from "./activity.js";
import { call, latest, Refusal } from "./api.js";
import { briefing } from "./briefing.js";
import { notify } from "./dialog.js";
import { fill, options } from "./dom.js";
import { add } from "./editing.js";
import { projectName, titled } from "./format.js";
import { onKey, showShortcuts } from "./keys.js";
import { memories } from "./memories.js";
import { queue, review, waiting } from "./review.js";
import { address, adjust, route } from "./route.js";

const VIEWS = new Map(Object.entries({ memories, review, briefing, activity }));
const find = (selector) => document.querySelector(selector);

let shown = {};
let counting = null;

/** Counting reads every memory, so it is done only when asked for, and once until the store changes. */
function stats() {
  counting ??= call("stats").catch((error) => {
    counting = null;
    throw error;
  });
  return counting;
}

async function knownProjects() {
  const { projects, projectId: current } = await stats();
  const ids = new Set([current, route().project, ...Object.keys(projects).sort()]);
  return { current, projects: [...ids].filter(Boolean) };
}

function listProjects({ projects }) {
  const names = projects.map(projectName);
  const label = (id, index) => (names.indexOf(names[index]) === names.lastIndexOf(names[index]) ? names[index] : id);
  fill(find("#project"), options([["", "All projects"], ...projects.map((id, index) => [id, label(id, index)])]));
  find("#project").value = route().project ?? "";
}

const showProjects = latest(knownProjects, listProjects);

const showWaiting = latest(queue, (found) => (fill(find("#waiting"), waiting(found)).hidden = !waiting(found)));

async function update({ changed = false } = {}) {
  const { view, project } = route();
  if (!VIEWS.has(view)) return adjust({ view: "memories" });
  const [viewIsNew, projectIsNew] = [view !== shown.view, project !== shown.project || !shown.view];
  if (changed) counting = null;
  shown = { view, project, update: viewIsNew ? VIEWS.get(view)(find("main"), stats) : shown.update };
  document.title = `${titled(view)} · th-memory`;
  for (const link of document.querySelectorAll("nav a")) {
    link.href = address({ view: link.dataset.view, id: null });
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  // The store answers one call at a time, so the view goes first.
  await shown.update({ changed });
  if (changed || projectIsNew) await showWaiting();
  if (projectIsNew || (changed && view !== "review")) await showProjects();
}

function search() {
  if (route().view !== "memories") history.pushState(null, "", address({ view: "memories" }));
  if (!find("[type=search]")?.offsetParent) adjust({ id: null });
  find("[type=search]").select();
}

find("#project").addEventListener("change", ({ target }) => adjust({ project: target.value, page: null, id: null }));
// Through `latest`, so that a second click during the count does not open a second form.
find("#add").addEventListener("click", latest(knownProjects, add));
find("#help").addEventListener("click", showShortcuts);
addEventListener("keydown", (event) => onKey(event, search));
addEventListener("hashchange", () => update());
addEventListener("storechange", () => update({ changed: true }));
// Agents go on writing while the page is in the background.
document.addEventListener("visibilitychange", () => document.hidden || update({ changed: true }));
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  notify(event.reason.message, { lasting: true, style: "failure" });
});
listProjects({ projects: [route().project].filter(Boolean) });
update();

// The frame around the views. A view draws itself into `main` and returns the function that brings it up to date.

import { activity } from "./activity.js";
import { call, latest, Refusal } from "./api.js";
import { briefing } from "./briefing.js";
import { notify } from "./dialog.js";
import { fill, options } from "./dom.js";
import { add } from "./editing.js";
import { projectChoices, titled } from "./format.js";
import { onKey, showShortcuts } from "./keys.js";
import { memories } from "./memories.js";
import { queue, review, waiting } from "./review.js";
import { address, adjust, route } from "./route.js";

const VIEWS = new Map(Object.entries({ memories, review, briefing, activity }));
const find = (selector) => document.querySelector(selector);

let shown = {};
let counting = null;
let projectsKnown = null;

/** Counting reads every memory, so it is done only when asked for, and once until the store changes. */
function stats() {
  counting ??= call("stats").catch((error) => {
    counting = null;
    throw error;
  });
  return counting;
}

/** Nothing on this page makes a new project, so these outlast a change. */
async function knownProjects() {
  const { projects, projectId: current } = (projectsKnown ??= await stats());
  const ids = new Set([current, route().project, ...Object.keys(projects).sort()]);
  return { current, projects: [...ids].filter(Boolean) };
}

function listProjects({ projects }) {
  fill(find("#project"), options([["", "All projects"], ...projectChoices(projects)]));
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
  if (changed || projectIsNew) await Promise.all([showWaiting(), showProjects()]);
}

/** Agents go on writing while the page is in the background. */
function catchUp() {
  if (document.hidden) return;
  projectsKnown = null;
  update({ changed: true });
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
document.addEventListener("visibilitychange", catchUp);
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  notify(event.reason.message, { lasting: true, style: "failure" });
});
listProjects({ projects: [route().project].filter(Boolean) });
update();

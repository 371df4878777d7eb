// The frame around the views. A view draws itself into `main` and returns the function that brings it up to date.

import { activity } from "./activity.js";
import { call, latest, Refusal, settled } from "./api.js";
import { briefing } from "./briefing.js";
import { conversations } from "./conversations.js";
import { notify } from "./dialog.js";
import { fill, isShown, options, restoreFocus } from "./dom.js";
import { add } from "./editing.js";
import { files } from "./files.js";
import { number, titled } from "./format.js";
import { onKey, showShortcuts } from "./keys.js";
import { memories } from "./memories.js";
import { loadProjects, projectChoices } from "./projects.js";
import { review, waiting } from "./review.js";
import { address, adjust, keepPlace, route, scope } from "./route.js";

const VIEWS = new Map(Object.entries({ memories, conversations, review, files, briefing, activity }));
const WATCH_MS = 1500;
// Memories expire, and sync reports trouble, with no write to the store.
const REREAD_MS = 60_000;
const find = (selector) => document.querySelector(selector);

let shown = {};
let version;

function listProjects() {
  const { project } = route();
  fill(find("#project"), options([["", "All projects"], ...projectChoices(project)])).value = project ?? "";
}

const showProjects = latest(loadProjects, listProjects);

const showWaiting = latest(
  async () => waiting(await call("review", { ...scope(), limit: 1, repeats: false })),
  (count) => (fill(find("#waiting"), number(count)).hidden = !count),
);

async function update({ changed = false } = {}) {
  const { view, project } = route();
  if (!VIEWS.has(view)) return adjust({ view: "memories" });
  const [viewIsNew, projectIsNew] = [view !== shown.view, project !== shown.project || !shown.view];
  shown = { view, project, update: viewIsNew ? VIEWS.get(view)(find("main")) : shown.update };
  document.title = `${titled(view)} · th-memory`;
  for (const link of document.querySelectorAll("nav a")) {
    link.href = address({ view: link.dataset.view, id: null, from: null });
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  if (projectIsNew) listProjects();
  // The store answers one call at a time, so the view goes first.
  await shown.update({ changed });
  // A list beside its chosen item scrolls on its own.
  if (route().view === view && !find(".split")) keepPlace(find("main"), viewIsNew || projectIsNew);
  restoreFocus();
  await Promise.all([(changed || viewIsNew || projectIsNew) && showWaiting(), changed && showProjects()]);
}

const dataVersion = async () => `${await call("data_version")} ${Math.floor(Date.now() / REREAD_MS)}`;

/** Hooks, agents and sync go on writing. A failure is told once, not at every look. */
async function watch() {
  let failing = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
    await settled();
    if (document.hidden) continue;
    try {
      if (version !== (version = await dataVersion())) await update({ changed: true });
      // The store learns that another project's file has changed only when it is asked for that file.
      else if (shown.view === "files") await shown.update();
      failing = false;
    } catch (error) {
      if (!failing) Promise.reject(error);
      failing = true;
    }
  }
}

function search() {
  const box = () => find("[type=search]");
  if (!box()) history.pushState(null, "", address({ view: "memories" }));
  if (!box() || !isShown(box())) adjust({ id: null, from: null });
  box().select();
}

/** The second click of a double click would land on whatever the first one put under the pointer. */
function ignoreDoubleClick(event) {
  if (event.detail < 2 || !event.target.closest("button, .notice a, .related")) return;
  event.preventDefault();
  event.stopPropagation();
}

find("#project").addEventListener("change", ({ target }) => {
  location.hash = address({ project: target.value, page: null, id: null, from: null });
});
find("#add").addEventListener("click", add);
find("#help").addEventListener("click", showShortcuts);
addEventListener("click", ignoreDoubleClick, { capture: true });
addEventListener("keydown", (event) => onKey(event, search));
addEventListener("hashchange", () => update());
addEventListener("storechange", () => update({ changed: true }));
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  notify(event.reason.message, { style: "failure" });
});
version = await dataVersion();
update();
watch();

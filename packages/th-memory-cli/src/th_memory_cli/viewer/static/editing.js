// The dialogs that add, edit and merge a memory.

import { CHANGED, sayIfChanged, submit } from "./actions.js";
import { call, find, Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { check, html, note } from "./dom.js";
import { memoryForm } from "./form.js";
import { currentProject } from "./projects.js";
import { labels, quoted, text } from "./record.js";
import { route } from "./route.js";

const MERGE_CANDIDATES = 5;
const BLANK = { content: "", type: "FACT", importance: 0.5, paths: [], blocks: [] };

export const currentVersion = ({ versions }) => versions.findLast(({ status }) => status !== "superseded");

export const add = () => compose("Add a memory", { projectId: route().project ?? currentProject() }, "add");

/** `content` is a passage of `exchange`. */
export const addFrom = (exchange, content) =>
  compose("Save as a memory", { content, projectId: exchange.projectId }, "add", [], { exchangeId: exchange.id });

export const reword = (repeat) =>
  compose("Keep it in your own words", { content: repeat.text, projectId: repeat.projectId }, "keep_repeat", [repeat]);

function compose(title, draft, action, subjects = [], values = {}) {
  const form = memoryForm({ ...BLANK, ...draft });
  function save() {
    // Core takes all that it is sent for a choice, and a blank would end the guards or the pin of a memory already there.
    const { content, scope, project_id } = form.values();
    return submit(action, subjects, { fields: { ...form.changes(), content, scope, project_id }, ...values });
  }
  ask(title, form.body, { confirm: "Remember", submit: save });
}

export function edit(memory) {
  let form = memoryForm(memory);
  const supersede = html("input", { type: "checkbox", checked: true });
  let seen = memory;

  async function save() {
    try {
      await submit("edit", [seen], { fields: { ...form.changes(), supersede: supersede.checked } });
    } catch (error) {
      if (error.status !== CHANGED) throw error;
      const found = await find(seen.id);
      const now = found && (found.memory.status === "superseded" ? currentVersion(found) : found.memory);
      if (!now) throw new Refusal("This memory is gone, so nothing was saved. Copy your text if you still want it.");
      seen = now;
      form = form.carriedTo(now);
      const advice = "It changed meanwhile, so nothing was saved. The form now has your changes on top of this:";
      throw Object.assign(new Refusal(advice), { detail: quoted(now) });
    }
  }
  const body = [form.body, check("Keep the old text as an earlier version", supersede)];
  ask(`Edit memory #${memory.id}`, body, { confirm: "Save", submit: save });
}

export async function chooseMerge(memory) {
  const { hits } = await call("browse", { query: memory.content, projectId: memory.projectId });
  // Merging into a narrower scope would take the memory away from the other projects.
  const candidates = hits
    .map((hit) => hit.memory)
    .filter(({ id, projectId, checkout }) => id !== memory.id && !checkout && (!projectId || memory.projectId))
    .slice(0, MERGE_CANDIDATES);
  const choice = (target, index) =>
    html(
      "button",
      { class: "choice", value: index, "aria-keyshortcuts": index + 1 },
      html("div", {}, text(target), labels(target)),
      html("kbd", {}, index + 1),
    );
  const advice = candidates.length ? "Choose the memory that takes its place." : "No other memory resembles it.";
  if (document.querySelector("dialog")) return;
  ask("Merge into another memory", [quoted(memory), note(advice), candidates.map(choice)], {
    submit: (chosen) => submit("merge", [candidates[chosen.value], memory]).catch(sayIfChanged),
  });
}

// The dialogs that add, edit, merge and forget a memory.

import { CHANGED, sayIfChanged, submit, writing } from "./actions.js";
import { call, find, Refusal } from "./api.js";
import { ask, notify } from "./dialog.js";
import { check, html, note } from "./dom.js";
import { memoryForm } from "./form.js";
import { counted, memoryCount } from "./format.js";
import { currentProject } from "./projects.js";
import { labels, quoted, text } from "./record.js";
import { adjust, route } from "./route.js";

const MERGE_CANDIDATES = 5;
const BLANK = { content: "", type: "FACT", importance: 0.5, paths: [], blocks: [] };

/** The ids that this page has erased, which the list may still show for a moment. */
export const forgotten = new Set();

export const currentVersion = ({ versions }) => versions.findLast(({ status }) => status !== "superseded");

export function add() {
  const form = memoryForm({ ...BLANK, projectId: route().project ?? currentProject() });
  function save() {
    // Core takes all that it is sent for a choice, and a blank would end the guards or the pin of a memory already there.
    const { content, scope, project_id } = form.values();
    return submit("add", [], { ...form.changes(), content, scope, project_id });
  }
  ask("Add a memory", form.body, { confirm: "Remember", submit: save });
}

export function edit(memory) {
  const form = memoryForm(memory);
  const supersede = html("input", { type: "checkbox", checked: true });
  let seen = memory;

  async function save() {
    try {
      await submit("edit", [seen], { ...form.changes(), supersede: supersede.checked });
    } catch (error) {
      if (error.status !== CHANGED) throw error;
      const found = await find(seen.id);
      const now = found && (found.memory.status === "superseded" ? currentVersion(found) : found.memory);
      if (!now) throw new Refusal("This memory is gone, so nothing was saved. Copy your text if you still want it.");
      seen = now;
      const advice = "It changed meanwhile, so nothing was saved. Save again to apply your changes to it as it is now:";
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

export function forget(memory) {
  const warning = "This erases it from the store, with the prompts that said it. It cannot be undone.";
  async function erase() {
    const { memories, interactions, copies } = await call("forget_many", {
      targetIds: [memory.id],
      seen: [memory.revision],
    });
    for (const id of memories) forgotten.add(id);
    adjust({ id: null });
    const erased = `${memoryCount(memories.length)} and ${counted(interactions.length, "interaction")}`;
    const items = copies.map((copy) => html("li", {}, copy));
    const left = items.length > 0 && [" These may still hold a copy:", html("ul", {}, items)];
    notify([`Forgot #${memory.id}: ${erased} erased.`, left]);
  }
  ask(`Forget memory #${memory.id}?`, [quoted(memory), note(warning)], {
    confirm: "Forget",
    style: "danger",
    submit: () => writing(erase).catch(sayIfChanged),
  });
}

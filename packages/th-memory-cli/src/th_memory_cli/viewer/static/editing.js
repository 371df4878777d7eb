// The forms that add, edit, merge and forget a memory.

import { call, change, choices } from "./api.js";
import { ask, notify } from "./dialog.js";
import { field, html, note, options } from "./dom.js";
import { counted, dateValue, projectChoices, titled } from "./format.js";
import { labels, languageOf, quoted, text } from "./record.js";
import { addressOf, adjust, route } from "./route.js";

const MERGE_CANDIDATES = 5;

export function add({ projects, current }) {
  const content = textField("");
  const type = html("select", {}, options(choices.types.map((name) => [name, titled(name)])));
  const place = html("select", {}, options([["", "Every project"], ...projectChoices(projects)]));
  type.value = "FACT";
  place.value = route().project ?? current ?? "";
  const importance = importanceField(0.5);
  const validUntil = html("input", { type: "date" });
  const body = [
    field("Text", content),
    pair(field("Type", type), field("Applies to", place)),
    pair(field("Importance", importance), field("Expires on", validUntil)),
  ];
  async function submit() {
    const written = await change("remember", {
      content: content.value,
      type: type.value,
      importance: importance.value,
      validUntil: validUntil.value,
      ...(place.value ? { projectId: place.value } : { scope: "global" }),
    });
    report(written);
  }
  ask("Add a memory", body, { confirm: "Remember", submit });
}

export function edit(memory) {
  const controls = {
    content: textField(memory.content),
    importance: importanceField(memory.importance),
    validUntil: html("input", { type: "date", value: memory.validUntil && dateValue(memory.validUntil) }),
  };
  const supersede = html("input", { type: "checkbox", checked: true });
  const body = [
    field("Text", controls.content),
    pair(field("Importance", controls.importance), field("Expires on", controls.validUntil)),
    html("label", { class: "check" }, supersede, "Keep the old text as an earlier version"),
  ];
  // The controls round what they are given, so only those that were changed are sent.
  const values = () => Object.entries(controls).map(([name, control]) => [name, control.value]);
  const initial = Object.fromEntries(values());
  async function submit() {
    const changes = Object.fromEntries(values().filter(([name, value]) => value !== initial[name]));
    report(await change("update", { id: memory.id, supersede: supersede.checked, ...changes }));
  }
  ask(`Edit memory #${memory.id}`, body, { confirm: "Save", submit });
}

export async function keep(memory) {
  await change("confirm", { id: memory.id });
  notify(`Kept #${memory.id}.`);
}

export async function merge(sourceId, targetId) {
  await change("merge", { sourceId, targetId });
  notify(`Kept #${targetId}; #${sourceId} is now its earlier version.`);
}

export async function chooseMerge(memory) {
  const { hits } = await call("browse", { query: memory.content, projectId: memory.projectId });
  // Merging into a narrower scope would take the memory away from the other projects.
  const candidates = hits
    .map((hit) => hit.memory)
    .filter(({ id, projectId }) => id !== memory.id && (!projectId || memory.projectId))
    .slice(0, MERGE_CANDIDATES);
  const choice = (target, index) =>
    html(
      "button",
      { class: "choice", value: target.id, "aria-keyshortcuts": index + 1 },
      html("div", {}, text(target), labels(target)),
      html("kbd", {}, index + 1),
    );
  const advice = candidates.length ? "Choose the memory that takes its place." : "No other memory resembles it.";
  ask("Merge into another memory", [quoted(memory), note(advice), candidates.map(choice)], {
    submit: (chosen) => merge(memory.id, chosen.value),
  });
}

export function forget(memory) {
  const warning = "This erases it from the store, with the prompts that said it. It cannot be undone.";
  async function submit() {
    const { memories, interactions, copies } = await change("forget", { targetId: memory.id });
    adjust({ id: null });
    const erased = `${counted(memories.length, "memory", "memories")} and ${counted(interactions.length, "interaction")}`;
    const lasting = copies.length > 0;
    const left = lasting && [
      " These may still hold a copy:",
      html(
        "ul",
        {},
        copies.map((copy) => html("li", {}, copy)),
      ),
    ];
    notify([`Forgot #${memory.id}: ${erased} erased.`, left], { lasting });
  }
  ask(`Forget memory #${memory.id}?`, [quoted(memory), note(warning)], { confirm: "Forget", style: "danger", submit });
}

function report({ memory, outcome, superseded, conflicts, masked }) {
  if (route().view === "memories") adjust({ id: memory.id });
  const link = (id) => html("a", { href: addressOf(id) }, `#${id}`);
  notify([
    [`${titled(outcome)} `, link(memory.id), "."],
    superseded.map((id) => [" It replaces ", link(id), "."]),
    conflicts.map(({ id }) => [" It conflicts with ", link(id), "."]),
    masked && " A secret in it was masked.",
  ]);
}

const pair = (...fields) => html("div", { class: "pair" }, fields);

const textField = (content) =>
  html("textarea", { rows: 5, required: true, spellcheck: "false", lang: languageOf(content) }, content);

const importanceField = (value) => html("input", { type: "range", min: 0, max: 1, step: 0.05, value });

// The fields of a memory, for adding one and for editing one.

import { choices } from "./api.js";
import { field, html, options } from "./dom.js";
import { endOfDay, lastDate, titled } from "./format.js";
import { projectChoices } from "./projects.js";
import { languageOf } from "./record.js";

const GLOBAL = "";
// A memory of one conversation or user stays there unless it is moved.
const NARROWER = " ";
const LESSON_PARTS = ["situation", "mistake", "correction"];

/** Returns the form's `body`, and as arguments for `remember` or `update`, its `values()` and the user's `changes()`. */
export function memoryForm(memory) {
  const type = select(titledPairs(choices.types), memory.type);
  type.disabled = Boolean(memory.key);
  const narrower = ["SESSION", "USER"].includes(memory.scope);
  const places = [[GLOBAL, "Every project"], ...projectChoices(memory.projectId)];
  if (narrower) places.push([NARROWER, `Its ${memory.scope === "USER" ? "user" : "conversation"}`]);
  const place = select(places, narrower ? NARROWER : (memory.projectId ?? GLOBAL));
  const importance = html("input", { type: "range", min: 0, max: 1, step: 0.05, value: memory.importance });
  const lastDay = memory.validUntil && lastDate(memory.validUntil);
  const [earliest] = [lastDate(memory.validFrom ?? Date.now()), lastDay].filter(Boolean).sort();
  const until = html("input", { type: "date", min: earliest, max: "9998-12-31", value: lastDay });
  const cues = html("input", { value: memory.cues, placeholder: "e.g. deploy, release, ขึ้นระบบ" });
  const paths = lines(memory.paths, "e.g. src/api/**");
  const blocks = lines(memory.blocks, "e.g. git push --force\nor edit:vendor/**");
  const words = memory.correction ? lessonFields(memory) : textFields(memory, type);
  const body = [
    words.body,
    pair(field("Type", type), field("Applies to", place)),
    pair(field(`Importance (pinned from ${choices.pinnedImportance})`, importance), field("Last day", until)),
    html(
      "details",
      { open: [cues, paths, blocks].some((control) => control.value) },
      html("summary", {}, "Cues, paths and guards"),
      field("Cues: words at which it should come back", cues),
      pair(field("Paths that it is for, one a line", paths), field("Blocks these calls, one a line", blocks)),
    ),
  ];
  const values = () => ({
    content: words.content(),
    type: type.value,
    importance: importance.value,
    valid_until: endOfDay(until.value),
    cues: cues.value,
    paths: paths.value.split("\n"),
    blocks: blocks.value.split("\n"),
    ...(place.value === GLOBAL ? { scope: "global" } : { project_id: place.value }),
  });
  // The controls round what they are given, so they are compared with themselves.
  const initial = values();
  const changes = () =>
    Object.fromEntries(Object.entries(values()).filter(([name, value]) => String(value) !== String(initial[name])));
  return { body, values, changes };
}

/** A preference with a key is stored as one line, `[category] key = value`. */
function textFields(memory, type) {
  const category = select(titledPairs(choices.categories), memory.category ?? "other");
  const key = html("input", {
    value: memory.key,
    required: Boolean(memory.key),
    placeholder: "Optional",
    // The line is split at the first one.
    pattern: !memory.key?.includes(" = ") && "(?!.* = ).*",
    title: "A name such as package_manager, without “ = ”",
  });
  const keyed = pair(field("Key", key), field("Category", category));
  const prefix = () => (!keyed.hidden && key.value.trim() ? `[${category.value}] ${key.value.trim()} = ` : "");
  const offerKey = () => (keyed.hidden = type.value !== "PREFERENCE" || (memory.id && memory.type !== "PREFERENCE"));
  type.addEventListener("change", offerKey);
  offerKey();
  const initial = prefix();
  const text = textArea(memory.content.slice(memory.content.startsWith(initial) ? initial.length : 0), memory.key ? 2 : 4);
  text.autofocus = true;
  return {
    body: memory.key ? [keyed, field("Value", text)] : [field("Text", text), keyed],
    // Core keeps the key that a memory has.
    content: () => (prefix() === initial ? "" : prefix()) + text.value,
  };
}

function lessonFields(memory) {
  const parts = LESSON_PARTS.map((name) => [titled(name), textArea(memory[name], 2)]);
  return {
    body: parts.map(([label, control]) => field(label, control)),
    content: () => parts.map(([label, control]) => `${label}: ${control.value}`).join(" | "),
  };
}

const select = (pairs, value) => Object.assign(html("select", {}, options(pairs)), { value });

const titledPairs = (names) => names.map((name) => [name, titled(name)]);

const pair = (...fields) => html("div", { class: "pair" }, fields);

const textArea = (text, rows) =>
  html("textarea", { rows, required: true, spellcheck: "false", lang: languageOf(text) }, text);

const lines = (items, placeholder) =>
  html("textarea", { class: "patterns", rows: 2, spellcheck: "false", placeholder }, items.join("\n"));

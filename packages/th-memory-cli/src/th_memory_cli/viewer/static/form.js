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
const SEPARATORS = { cues: ", ", paths: "\n", blocks: "\n" };

/**
 * Returns the form's `body`, and as arguments for `remember` or `update`, its `values()` and the user's `changes()`.
 * `carriedTo` puts in its place a form for the memory as it has become, with only those changes made.
 */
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
  const body = html("div", { class: "fields" }, [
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
  ]);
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
  const controls = { ...words.controls, type, place, importance, until, cues, paths, blocks };
  const before = new Map(Object.values(controls).map((control) => [control, control.value]));

  function carriedTo(now) {
    const fresh = memoryForm(now);
    const changed = Object.entries(controls).filter(([, control]) => control.value !== before.get(control));
    // What was typed into a lesson's parts has no place in a plain text, and must not be lost.
    if (changed.some(([name]) => !fresh.controls[name])) return form;
    for (const [name, control] of changed) {
      const theirs = fresh.controls[name];
      const separator = SEPARATORS[name];
      theirs.value = separator ? merged([before.get(control), control.value, theirs.value], separator) : control.value;
      theirs.dispatchEvent(new Event("change"));
      theirs.closest("details")?.setAttribute("open", "");
    }
    body.replaceWith(fresh.body);
    return fresh;
  }
  const form = { body, controls, values, changes, carriedTo };
  return form;
}

/** Their list, without what the user took out of the old one and with what the user added. */
function merged(texts, separator) {
  const [old, mine, theirs] = texts.map((text) => text.split(separator.trim() || separator).map((item) => item.trim()));
  const kept = theirs.filter((item) => mine.includes(item) || !old.includes(item));
  return [...new Set([...kept, ...mine.filter((item) => !old.includes(item))])].filter(Boolean).join(separator);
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
  const text = textArea(
    memory.content.slice(memory.content.startsWith(initial) ? initial.length : 0),
    memory.key ? 2 : 4,
  );
  text.autofocus = true;
  return {
    body: memory.key ? [keyed, field("Value", text)] : [field("Text", text), keyed],
    controls: { category, key, text },
    // Core keeps the key that a memory has.
    content: () => (prefix() === initial ? "" : prefix()) + text.value,
  };
}

function lessonFields(memory) {
  const parts = LESSON_PARTS.map((name) => [titled(name), textArea(memory[name], 2)]);
  return {
    body: parts.map(([label, control]) => field(label, control)),
    controls: Object.fromEntries(parts),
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

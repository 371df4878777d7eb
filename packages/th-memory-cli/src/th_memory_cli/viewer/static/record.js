// One memory as it appears in every list: its text, and a line of labels.

import { choices } from "./api.js";
import { html, note, tag } from "./dom.js";
import { day, titled } from "./format.js";
import { marked } from "./matches.js";
import { projectName } from "./projects.js";
import { addressOf } from "./route.js";

export const WAITS_FOR_PATHS =
  "It has paths, so agents get it when they work on those files. Even pinned, it is briefed elsewhere only if it " +
  "forbids something.";

/** The language picks the font, the line height and the dictionary that breaks lines. */
export const languageOf = (text) => (/\p{sc=Thai}/u.test(text) ? "th" : /\p{sc=Han}/u.test(text) ? "zh" : null);

export const text = ({ content }, terms = [], anywhere = false) =>
  html("p", { class: "text", lang: languageOf(content), dir: "auto" }, marked(content, terms, anywhere));

export function labels(memory, { conflictsWith = [], outdated = [] } = {}) {
  return html(
    "p",
    { class: "labels" },
    html("b", {}, titled(memory.type)),
    [placeOf(memory), day(memory.createdAt), `#${memory.id}`].map((label) => html("span", {}, label)),
    stateOf(memory) && tag(stateOf(memory)),
    memory.tentative ? tag("Tentative") : !memory.reviewed && tag("New", "fresh"),
    isPinned(memory) && tag("Pinned", "fresh"),
    memory.blocks.length > 0 && tag("Guard", "fresh"),
    isShared(memory) && tag("Shared", "fresh"),
    isSection(memory) && tag(memory.sourceFile),
    !memory.trusted && tag("Untrusted import", "warning"),
    conflictsWith.length > 0 && tag("In conflict", "warning"),
    outdatedTag(outdated),
  );
}

export const outdatedTag = (gone) => gone.length > 0 && tag(`Outdated? ${gone.join("; ")}`, "warning");

export const quoted = (memory, marks) => html("div", { class: "quoted" }, text(memory), labels(memory, marks));

/** Another memory that matters to the one on screen, such as the one that it replaced. */
export const related = (relation, memory, marks) =>
  html("a", { class: "related", href: addressOf(memory.id) }, relation && note(relation), quoted(memory, marks));

export const isPinned = ({ importance }) => importance >= choices.pinnedImportance;

/** Why it does not hold now, or "Stale". */
export function stateOf({ status, validFrom, validUntil, createdAt }) {
  const now = new Date().toJSON();
  if (status === "superseded" || status === "archived") return titled(status);
  if (validUntil && validUntil <= now) return "Expired";
  if (validFrom > now && validFrom !== createdAt) return `Starts ${day(validFrom)}`;
  return status === "stale" && "Stale";
}

function placeOf({ scope, projectId, userId }) {
  if (scope === "PROJECT") return projectName(projectId);
  return { GLOBAL: "Global", SESSION: "One conversation", USER: `User ${userId}` }[scope];
}

/** Whether it is the team's, or the user's own that they have copied for the team. */
export const isShared = (memory) => Boolean(memory.sourceFile?.startsWith(".th-memory/"));

/** Whether it is a part of a followed rule file, or of a host's notes. */
export const isSection = (memory) => Boolean(memory.sourceFile) && !isShared(memory);

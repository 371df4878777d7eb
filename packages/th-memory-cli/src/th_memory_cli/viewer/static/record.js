// One memory as it appears in every list: its text, and a line of labels.

import { html } from "./dom.js";
import { day, projectName, titled } from "./format.js";
import { marked } from "./matches.js";

/** The language picks the font, the line height and the dictionary that breaks lines. */
export const languageOf = (text) => (/\p{sc=Thai}/u.test(text) ? "th" : /\p{sc=Han}/u.test(text) ? "zh" : null);

export const text = ({ content }, matched = []) =>
  html("p", { class: "text", lang: languageOf(content), dir: "auto" }, marked(content, matched));

export function labels(memory, conflictsWith = []) {
  const tag = (label, style = "") => html("span", { class: `tag ${style}` }, label);
  return html(
    "p",
    { class: "labels" },
    html("b", {}, titled(memory.type)),
    [placeOf(memory), day(memory.createdAt), `#${memory.id}`].map((label) => html("span", {}, label)),
    memory.status !== "active" && tag(titled(memory.status)),
    !memory.reviewed && tag("New", "fresh"),
    !memory.trusted && tag("Untrusted import", "warning"),
    conflictsWith.length > 0 && tag("In conflict", "warning"),
  );
}

export const quoted = (memory) => html("div", { class: "quoted" }, text(memory), labels(memory));

function placeOf({ scope, projectId, userId }) {
  if (scope === "PROJECT") return projectName(projectId);
  return { GLOBAL: "Global", SESSION: "One conversation", USER: `User ${userId}` }[scope];
}

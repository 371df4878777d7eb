// What each kind of item in Review shows, and what can be decided about it.

import { act } from "./actions.js";
import { button, check, code, html, note } from "./dom.js";
import { chooseMerge, edit, reword } from "./editing.js";
import { forget } from "./forgetting.js";
import { day, moment } from "./format.js";
import { projectName } from "./projects.js";
import { isSection, labels, related, text } from "./record.js";
import { address } from "./route.js";

const actions = (...controls) => html("div", { class: "actions" }, controls);

export function conflict([older, newer], gone) {
  const side = (label, kept, dropped, key) =>
    html(
      "div",
      { class: "side" },
      text(kept),
      labels(kept, { outdated: gone[kept.id] }),
      note(`As of ${moment(kept.updatedAt)}`),
      button(label, () => act("prefer", [kept, dropped]), { key }),
    );
  const both = button("Keep both", () => act("keep_both", [older, newer]), { key: "b", style: "quiet" });
  return [
    html("div", { class: "between" }, html("h2", { class: "warning" }, "Conflict"), both),
    html(
      "div",
      { class: "pair" },
      side("Keep the older", older, newer, "1"),
      side("Keep the newer", newer, older, "2"),
    ),
  ];
}

export function outdated(memory, gone) {
  const isFollowed = isSection(memory) || memory.checkout;
  return [
    html("h2", { class: "warning" }, "It names something that is gone"),
    html("div", {}, text(memory), labels(memory, { outdated: gone })),
    isFollowed && note("To correct it, edit ", code(memory.sourceFile), "."),
    actions(
      button("Still true", () => act("keep", [memory]), { key: "y" }),
      button("Drop", () => act("archive", [memory]), { key: "d" }),
      !isFollowed && button("Edit", () => edit(memory), { key: "e", style: "quiet" }),
    ),
  ];
}

export function repeat(said) {
  const { projectId, conversations, lastSaidAt } = said;
  const where = address({ view: "conversations", q: said.text, project: projectId });
  const facts = [projectId ? projectName(projectId) : "No project", `Last on ${day(lastSaidAt)}`];
  return [
    html("h2", {}, "You keep saying this"),
    html(
      "div",
      {},
      text({ content: said.text }),
      html(
        "p",
        { class: "labels" },
        html("a", { href: where }, `In ${conversations} conversations`),
        facts.map((fact) => html("span", {}, fact)),
      ),
    ),
    actions(
      button("Keep", () => act("keep_repeat", [said]), { key: "y" }),
      button("Dismiss", () => act("dismiss_repeat", [said]), { key: "d" }),
      button("Edit and keep", () => reword(said), { key: "e", style: "quiet" }),
    ),
  ];
}

export function captured(memory, replaced = [], gone, box) {
  const relation = ({ status }) => (status === "superseded" ? "It replaced" : "In this project it overrides");
  return [
    html("h2", {}, check(memory.tentative ? "Tentative, so not briefed" : "Newly captured", box)),
    html("div", {}, text(memory), labels(memory, { outdated: gone })),
    replaced.map((old) => related(relation(old), old)),
    actions(
      button("Keep", () => act("keep", [memory]), { key: "y" }),
      button("Merge", () => chooseMerge(memory), { key: "m" }),
      // One key is too little for erasing, so a drop only archives.
      button("Drop", () => act("archive", [memory]), { key: "d" }),
      button("Edit", () => edit(memory), { key: "e", style: "quiet" }),
      button("Forget", () => forget(memory, replaced.length > 0), { key: "f", style: "quiet" }),
    ),
  ];
}

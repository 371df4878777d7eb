// One memory in full: why it ranked, its versions, its links and where it came from.

import { act } from "./actions.js";
import { backButton, button, code, facts, html, meters, note, section } from "./dom.js";
import { currentVersion, edit } from "./editing.js";
import { forget } from "./forgetting.js";
import { counted, moment, period, titled } from "./format.js";
import { graph } from "./graph.js";
import { evidence } from "./matches.js";
import { currentProject } from "./projects.js";
import { isPinned, isShared, labels, languageOf, related, stateOf, text, WAITS_FOR_PATHS } from "./record.js";
import { address, addressOf, adjust } from "./route.js";

const SOURCES = {
  explicit: "Stated or confirmed on purpose",
  corrected: "Learned from a correction",
  captured: "Captured from a prompt",
  inferred: "Inferred from your prompts or commands",
  consolidated: "Derived from similar memories",
};

const LEARNERS = {
  reflect: "Reflection on a conversation",
  fix: "A command that failed and then worked",
  file: "Following a file",
};

export const closeDetail = () => adjust({ id: null });

/** `ranking` is the memory's place among the hits of the current search, if it has one. */
export function detail(found, ranking) {
  const { memory, conflictsWith, outdated, versions, links, exchanges } = found;
  const successor = memory.status === "superseded" && currentVersion(found);
  return [
    html(
      "header",
      {},
      backButton("All memories", closeDetail),
      labels(memory, { conflictsWith, outdated }),
      text(memory),
      memory.summary && note(memory.summary),
      memory.tentative &&
        note("No agent is told of it unasked until you keep it."),
      html("div", { class: "actions" }, actions(found)),
      successor && related("In its place now", successor),
    ),
    ranking && section(`Why it is number ${ranking.rank}`, reasons(ranking)),
    triggers(memory),
    versions.length > 1 && section("Versions", timeline(versions, memory)),
    links.length > 0 && section("Links", graph(found), bringBack(found)),
    section("Where it came from", exchanges.map(saidIn), provenance(memory)),
    section(
      "Weight",
      meters(["importance", "confidence", "salience"].map((name) => meter(titled(name), memory[name]))),
    ),
  ];
}

function actions({ memory, conflictsWith, outdated, versions }) {
  const offer = (label, action, key) => button(label, () => act(action, [memory]), { key });
  // A team's memory follows its file.
  const own = !memory.checkout;
  const mayShare = memory.trusted && !memory.tentative && !memory.sourceFile;
  const holds = [false, "Stale"].includes(stateOf(memory));
  const settled = memory.reviewed && memory.trusted && !memory.tentative;
  const here = memory.scope === "PROJECT" && memory.projectId === currentProject();
  return [
    holds && own && !settled && offer(memory.trusted ? "Keep" : "Trust", "keep", "y"),
    holds && settled && outdated.length > 0 && offer("Still true", "keep", "y"),
    memory.status !== "superseded" && [
      own && button("Edit", () => edit(memory), { key: "e" }),
      holds && own && (isPinned(memory) ? offer("Unpin", "unpin", "p") : offer("Pin", "pin", "p")),
      holds && here && (isShared(memory) ? offer("Unshare", "unshare") : mayShare && offer("Share", "share")),
      memory.status === "archived" ? offer("Restore", "restore", "a") : offer("Archive", "archive", "a"),
    ],
    button("Forget", () => forget(memory, versions.length > 1), { key: "f" }),
    conflictsWith.length > 0 && html("a", { href: address({ view: "review" }) }, "Settle the conflict"),
  ];
}

function bringBack({ memory, links, linked }) {
  const hasEnded = (id) => linked.some((other) => other.id === id && other.status === "superseded");
  const replaces = ({ sourceId, relation, targetId }) =>
    sourceId === memory.id && (relation === "overrides" || (relation === "supersedes" && hasEnded(targetId)));
  if (memory.status === "superseded" || memory.checkout || !links.some(replaces)) return null;
  return html(
    "div",
    { class: "actions" },
    button("Bring back what it replaced", () => act("bring_back", [memory])),
  );
}

function triggers({ cues, paths, blocks }) {
  const each = (patterns) => patterns.length > 0 && patterns.map((pattern) => html("div", {}, code(pattern)));
  const known = facts({ Cues: cues, Paths: each(paths), Blocks: each(blocks) });
  return known.hasChildNodes() && section("When it applies", known, paths.length > 0 && note(WAITS_FOR_PATHS));
}

function reasons({ hits, index }) {
  const { memory, matched, keyword, fuzzy, semantic, standing } = hits[index];
  const { written, related } = evidence(memory.content, matched);
  const terms = (label, found) =>
    found.length > 0 && [html("span", {}, label), found.map((term) => html("mark", { lang: languageOf(term) }, term))];
  return [
    html("p", { class: "terms" }, terms("Matches", written), terms("By meaning or form", related)),
    meters([
      meter("Keywords", keyword, Math.max(...hits.map((hit) => hit.keyword)) || 1),
      meter("Similar spelling", Math.max(fuzzy, 0)),
      ...(semantic === null ? [] : [meter("Similar meaning", semantic)]),
      meter("Standing", standing),
    ]),
    note("Rare words count most. Standing (weight, source and age) breaks ties."),
  ];
}

const meter = (label, value, most = 1) => [label, value / most, value.toFixed(2)];

function timeline(versions, shown) {
  const entry = (version) =>
    html(
      "li",
      { "aria-current": version.id === shown.id && "true" },
      html(
        "a",
        { href: addressOf(version.id) },
        note([period(version), `#${version.id}`, stateOf(version)].filter(Boolean).join(" · ")),
        text(version),
      ),
    );
  return html("ol", { class: "timeline" }, versions.toReversed().map(entry));
}

const saidIn = ({ id, host, at, prompt }) =>
  html(
    "a",
    { class: "said-in", href: addressOf(id) },
    note(`${host ?? "A conversation"}, ${moment(at)}`),
    text({ content: prompt }),
    html("span", {}, "Open the conversation →"),
  );

const provenance = (memory) =>
  facts({
    Source: SOURCES[memory.source] ?? titled(memory.source),
    "Learned by": LEARNERS[memory.learnedBy] ?? memory.learnedBy,
    [isShared(memory) ? "The team’s file" : "File"]: code(memory.sourceFile),
    Conversation: code(memory.origin ?? memory.sessionId),
    Project: memory.projectId,
    User: memory.userId,
    Created: moment(memory.createdAt),
    Updated: memory.updatedAt !== memory.createdAt && moment(memory.updatedAt),
    Holds: period(memory),
    Used: memory.usedAt ? `On ${counted(memory.useCount, "day")}, last ${moment(memory.usedAt)}` : "Not yet",
    Metadata: code(memory.metadata && JSON.stringify(memory.metadata)),
  });

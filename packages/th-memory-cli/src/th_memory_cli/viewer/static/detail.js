// One memory in full: why it ranked, its versions, its links and where it came from.

import { change } from "./api.js";
import { button, html, meters, note, section } from "./dom.js";
import { edit, forget, keep } from "./editing.js";
import { counted, moment, period, titled } from "./format.js";
import { graph } from "./graph.js";
import { evidence } from "./matches.js";
import { labels, languageOf, text } from "./record.js";
import { address, addressOf } from "./route.js";

const SOURCES = {
  explicit: "Stated or confirmed on purpose",
  corrected: "Learned from a correction",
  captured: "Captured from a prompt",
  consolidated: "Derived from similar memories",
};

/** `ranking` is the memory's place among the hits of the current search, if it has one. */
export function detail(found, ranking) {
  const { memory, conflictsWith, versions, links } = found;
  return [
    html(
      "header",
      {},
      html("a", { class: "back", href: address({ id: null }), "aria-keyshortcuts": "Escape" }, "← All memories"),
      labels(memory, conflictsWith),
      text(memory),
      memory.summary && note(memory.summary),
      html("div", { class: "actions" }, actions(found)),
    ),
    ranking && section(`Why it is number ${ranking.rank}`, reasons(ranking)),
    versions.length > 1 && section("Versions", timeline(versions, memory)),
    links.length > 0 && section("Links", graph(found)),
    section("Where it came from", provenance(memory)),
    section(
      "Weight",
      meters(["importance", "confidence", "salience"].map((name) => meter(titled(name), memory[name]))),
    ),
  ];
}

function actions({ memory, conflictsWith }) {
  const archived = memory.status === "archived";
  const toggle = () => change("update", { id: memory.id, status: archived ? "active" : "archived" });
  return [
    memory.status !== "superseded" && [
      !(memory.reviewed && memory.trusted) &&
        button(memory.trusted ? "Keep" : "Trust", () => keep(memory), { key: "y" }),
      button("Edit", () => edit(memory), { key: "e" }),
      button(archived ? "Restore" : "Archive", toggle),
    ],
    button("Forget", () => forget(memory), { key: "f" }),
    conflictsWith.length > 0 && html("a", { href: address({ view: "review" }) }, "Settle the conflict"),
  ];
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
      html("a", { href: addressOf(version.id) }, note(`${period(version)} · #${version.id}`), text(version)),
    );
  return html("ol", { class: "timeline" }, versions.toReversed().map(entry));
}

function provenance(memory) {
  const code = (value) => value && html("code", {}, value);
  const facts = {
    Source: SOURCES[memory.source] ?? titled(memory.source),
    Conversation: code(memory.origin ?? memory.sessionId),
    Project: memory.projectId,
    User: memory.userId,
    Created: moment(memory.createdAt),
    Updated: memory.updatedAt !== memory.createdAt && moment(memory.updatedAt),
    Holds: period(memory),
    Used: memory.usedAt ? `On ${counted(memory.useCount, "day")}, last ${moment(memory.usedAt)}` : "Not yet",
    Metadata: code(memory.metadata && JSON.stringify(memory.metadata)),
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  return html(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

// A page of one conversation, as a chat.

import { backButton, button, code, facts, fill, html, note, patch } from "./dom.js";
import { addFrom } from "./editing.js";
import { forgetConversation, forgetExchange } from "./forgetting.js";
import { counted, moment } from "./format.js";
import { markdown } from "./markdown.js";
import { pager } from "./pager.js";
import { passageButton, selectedIn } from "./passages.js";
import { projectName } from "./projects.js";
import { languageOf, related } from "./record.js";
import { address } from "./route.js";
import { closeItem } from "./split.js";

// Longer than a screen. Such a text is folded, unless it is the one that was looked for.
const LONG = { characters: 2400, lines: 40 };
const FILES_SHOWN = 4;

/** Returns the function that draws a transcript into `pane`, with a search's terms marked. */
export function chat(pane) {
  const unfolded = new Set();
  const list = html("div", { class: "turns" });
  const saving = passageButton(pane, (element) => exchanges[turns.indexOf(element)]);
  let exchanges = [];
  let turns = [];
  let states = [];
  let place;

  function erase(exchange) {
    const index = exchanges.findIndex(({ id }) => id === exchange.id);
    return forgetExchange(exchange, (exchanges[index + 1] ?? exchanges[index - 1])?.id);
  }

  return (transcript, terms) => {
    const { chosenId, offset, total, memories, gone } = transcript;
    const isSamePlace = place === (place = `${chosenId} ${offset} ${terms}`);
    // The conversation may be going on. A turn that has not changed stays, and so does what is selected in it.
    const drawn = new Map(isSamePlace ? states.map((state, index) => [state, turns[index]]) : []);
    ({ exchanges } = transcript);
    states = exchanges.map((one) => JSON.stringify([one, memories[one.id]?.map((kept) => [kept, gone[kept.id]])]));
    turns = exchanges.map((one, index) => drawn.get(states[index]) ?? turn(one, transcript, terms, unfolded, erase));
    const pages = () => pager(transcript, (index) => address({ id: chosenId, from: index + 1 }), ["Earlier", "Later"]);
    const hadFocus = pane.contains(document.activeElement);
    patch(pane, header(transcript), offset > 0 && pages(), patch(list, turns), pages(), saving.element);
    if (hadFocus && !pane.contains(document.activeElement)) pane.focus();
    saving.follow();

    if (isSamePlace) return;
    pane.scrollTop = 0;
    const index = exchanges.findIndex(({ id }) => id === chosenId);
    if (index < 0 || total === 1) return;
    if (offset + index > 0 || terms.length) turns[index].ariaCurrent = "true";
    if (offset + index > 0) turns[index].scrollIntoView();
    turns[index].querySelector("mark")?.scrollIntoView({ block: "nearest" });
  };
}

function header(transcript) {
  const { title, startedAt, total, resume, sessionId, exchanges } = transcript;
  const { host, projectId, branch } = exchanges[0] ?? {};
  const about = [projectId && projectName(projectId), code(branch), moment(startedAt), counted(total, "exchange")];
  const copy = button("Copy", () => navigator.clipboard.writeText(resume).then(() => fill(copy, "Copied")));
  return html(
    "header",
    {},
    backButton("All conversations", closeItem),
    html("h1", { lang: languageOf(title), dir: "auto" }, title || "A conversation"),
    html(
      "div",
      { class: "between" },
      html(
        "p",
        { class: "labels" },
        host && html("b", {}, host),
        about.map((fact) => fact && html("span", {}, fact)),
      ),
      sessionId && button("Forget conversation", () => forgetConversation(transcript), { style: "quiet small" }),
    ),
    resume && html("div", { class: "resume" }, note("Resume"), code(resume), copy),
  );
}

function turn(exchange, { chosenId, markup, memories, gone }, terms, unfolded, erase) {
  const { id, at, host, prompt, answer, author, sealed, files, fixes } = exchange;

  function said(kind, whole, nodes) {
    const body = html("div", { class: `prose ${kind}`, lang: languageOf(whole), dir: "auto" }, markdown(nodes, terms));
    const isLong = whole.length > LONG.characters || whole.split("\n").length > LONG.lines;
    if (!isLong || unfolded.has(kind + id) || (id === chosenId && body.querySelector("mark"))) return body;
    const more = button("Show all", unfold, { style: "small more" });
    function unfold() {
      unfolded.add(kind + id);
      body.classList.remove("folded");
      more.remove();
    }
    body.classList.add("folded");
    return [body, more];
  }

  const save = button("Save as memory", () => addFrom(exchange, selectedIn(element) || prompt), {
    style: "quiet small",
  });
  const forget = button("Forget exchange", () => erase(exchange), { style: "quiet small" });
  const speaker = (name, ...more) => html("p", { class: "labels" }, html("b", {}, name), more);
  const element = html(
    "section",
    { class: "turn", "aria-label": `Exchange ${id}` },
    html(
      "div",
      { class: "asked" },
      speaker(author === "program" ? "A program" : "You", html("span", {}, moment(at))),
      prompt ? said("typed", prompt, markup[id][0]) : note("The hooks did not see this prompt."),
    ),
    html(
      "div",
      { class: "answered" },
      speaker(host ?? "The agent"),
      answer && said("written", answer, markup[id][1]),
      sealed ? note("Some of this turn was kept out or forgotten.") : !answer && note("No answer was kept."),
    ),
    files.length > 0 && edited(files),
    fixes.map(fix),
    memories[id] && html("div", { class: "saved" }, note("Remembered from this exchange"), memories[id].map(saved)),
    html("footer", { class: "actions" }, save, forget),
  );
  return element;

  function saved(memory) {
    return related(null, memory, { outdated: gone[memory.id] });
  }
}

function edited(files) {
  const names = html("div", { class: "paths" }, files.map(code));
  const title = `Edited ${counted(files.length, "file")}`;
  return html("details", { open: files.length <= FILES_SHOWN }, html("summary", {}, title), names);
}

const fix = ({ failed, error, worked }) =>
  html(
    "details",
    {},
    html("summary", {}, "Got past a failure of ", code(failed)),
    facts({ Error: code(error), "What worked": worked.split("\n").map((step) => html("div", {}, code(step))) }),
  );

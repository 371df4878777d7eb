// Past conversations: the latest, or the exchanges that match a search, beside the one that is being read.

import { call, latest, orNull } from "./api.js";
import { chat } from "./chat.js";
import { button, code, empty, fill, html, note, searchBox } from "./dom.js";
import { counted, day } from "./format.js";
import { pager, range } from "./pager.js";
import { projectName } from "./projects.js";
import { text } from "./record.js";
import { address, adjust, route, scope } from "./route.js";
import { closeItem, split } from "./split.js";

const LISTED = 25;
const TURNS = 10;

export function conversations(main) {
  const oninput = () => adjust({ q: search.value, page: null, id: null, from: null });
  const search = searchBox("Search conversations · ค้นหาบทสนทนา", oninput);
  search.maxLength = 500;
  const summary = html("p", { class: "note", "aria-live": "polite" });
  const view = split(main, "The chosen conversation", search, summary);
  const showChat = chat(view.pane);
  let page = { entries: [], terms: [] };
  let opened;
  let asked;
  let paging;

  const showPage = latest(
    async () => {
      const { q = "", page: index } = route();
      const values = { query: q.trim() || null, ...scope(), limit: LISTED, offset: index * LISTED || 0 };
      return { ...(await call("conversations", values)), ...values };
    },
    (found) => {
      page = found;
      fill(summary, describe(page));
      const rows = page.entries.map((entry) => view.row(entry.exchangeId, listed(entry, page.terms)));
      const pages = pager(page, (index) => address({ page: index, id: null, from: null }));
      view.showList(rows.length ? html("div", { class: "rows" }, rows) : nothingFound(page), pages);
    },
  );

  const showChosen = latest(
    async () => {
      // Unasked, the open conversation stays, even if another one has become the latest.
      const id = route().id ?? opened?.chosenId ?? page.entries[0]?.exchangeId;
      const values = { exchangeId: id, limit: TURNS, offset: route().from && (route().from - 1) * TURNS };
      const found = id && (await orNull(call("transcript", values)));
      return { found: found && { ...found, limit: TURNS }, isNamed: Boolean(route().id), terms: page.terms };
    },
    ({ found, isNamed, terms }) => {
      opened = found;
      if (found) return showChat(found, terms);
      const back = button("Back to the list", closeItem);
      const gone = empty("No such exchange", note("It was forgotten, or is older than the store keeps."), back);
      fill(view.pane, isNamed ? gone : html("div", { class: "empty" }, note("A conversation appears here, whole.")));
    },
  );

  return async function update({ changed }) {
    view.follow();
    if (search.value !== (route().q ?? "")) search.value = route().q ?? "";
    const isNew = asked !== (asked = address({ id: null, from: null }));
    if (isNew || changed) paging = showPage();
    await paging;
    if (isNew || (changed && !page.entries.some(isOpen))) opened = null;
    await showChosen();
    view.showChoice(page.entries.find(isOpen)?.exchangeId);
  };

  function isOpen({ exchangeId, sessionId }) {
    return page.query ? exchangeId === opened?.chosenId : sessionId === opened?.sessionId;
  }
}

function listed({ prompt, answer, host, projectId, at, size }, terms) {
  const facts = [projectId && projectName(projectId), day(at), size && counted(size, "exchange")];
  return [
    text({ content: prompt || "(The prompt was not seen)" }, terms),
    answer && html("div", { class: "answer" }, text({ content: answer }, terms)),
    html(
      "p",
      { class: "labels" },
      host && html("b", {}, host),
      facts.map((fact) => fact && html("span", {}, fact)),
    ),
  ];
}

function describe({ entries, total, offset, query, unknown }) {
  if (!entries.length) return null;
  const shown = range({ total, offset }, entries.length);
  if (!query) return `${shown}${counted(total, "conversation")}, latest first`;
  return `${shown}${counted(total, "exchange")}, best match first${unknown.length ? `. ${unmentioned(unknown)}` : ""}`;
}

const unmentioned = (words) => `No conversation mentions “${words.join(", ")}”.`;

function nothingFound({ total, query, unknown }) {
  if (total) return empty("The list ends before this page");
  if (query) return empty("Nothing matches", note(unknown.length ? unmentioned(unknown) : "Try other words."));
  const advice = ["Hooks keep them as you work, and ", code("th-memory backfill"), " brings in the earlier ones."];
  return empty("No conversations here yet", note(advice));
}

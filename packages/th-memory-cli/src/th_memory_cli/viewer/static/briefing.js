// The exact text that an agent gets when a conversation starts.

import { call, latest } from "./api.js";
import { dateFilter } from "./dates.js";
import { empty, fill, heading, html, note } from "./dom.js";
import { counted, endOfDay, projectName } from "./format.js";
import { languageOf } from "./record.js";
import { addressOf, route } from "./route.js";

export function briefing(main, store) {
  const date = dateFilter();
  const cost = html("p", { class: "cost" });
  const body = html("div", {});
  const title = heading("Briefing", "Exactly what an agent is told when a conversation starts.");
  fill(main, html("div", { class: "page" }, title, html("div", { class: "between" }, cost, date.element), body));

  async function load() {
    const projectId = route().project ?? (await store()).projectId;
    return { projectId, ...(await call("briefing", { projectId, asOf: endOfDay(route().asOf) })) };
  }

  return latest(load, ({ projectId, text, tokens }) => {
    date.update();
    const place = projectId ? `in ${projectName(projectId)}` : "outside any project";
    fill(cost, html("b", {}, `About ${counted(tokens, "token")}`), ` ${place}`);
    const silent = empty("Nothing to say", note("Preferences, constraints and recent lessons will appear here."));
    fill(body, text ? html("div", { class: "card briefing" }, text.split("\n").map(line)) : silent);
  });
}

function line(text) {
  const [, id, kind, rest] = text.match(/^\[(\d+)\]( \(.*?\) )(.*)$/s) ?? [];
  const parts = id
    ? [html("a", { href: addressOf(id) }, `[${id}]`), html("code", {}, kind), rest]
    : html("code", {}, text);
  return html("p", { lang: languageOf(text) }, parts);
}

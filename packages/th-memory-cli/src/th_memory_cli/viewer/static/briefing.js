// The exact text that an agent gets when a conversation starts, and the whole note on where work stopped.

import { call, choices, latest } from "./api.js";
import { dateFilter } from "./dates.js";
import { code, empty, facts, fill, heading, html, note, options } from "./dom.js";
import { counted, lateIn, moment } from "./format.js";
import { currentProject, projectName } from "./projects.js";
import { languageOf, text } from "./record.js";
import { addressOf, adjust, route } from "./route.js";

export function briefing(main) {
  const date = dateFilter();
  const hosts = [["", "Any host"], ...choices.hosts.map((name) => [name, name])];
  const host = html("select", { "aria-label": "Host", onchange: () => adjust({ host: host.value }) }, options(hosts));
  const cost = html("p", { class: "cost" });
  const controls = html("div", { class: "between" }, cost, html("div", { class: "actions" }, host, date.element));
  const body = html("div", { class: "cards" });
  const title = heading("Briefing", "Exactly what an agent is told when a conversation starts.");
  fill(main, html("div", { class: "page" }, title, controls, body));

  async function load() {
    const { project: projectId = currentProject(), asOf } = route();
    host.value = route().host ?? "";
    date.update();
    const found = await call("briefing", { projectId, asOf: lateIn(asOf), host: host.value });
    return { projectId, ...found, stopped: !asOf && (await call("handoff", { projectId })) };
  }

  return latest(load, ({ projectId, text, tokens, stopped }) => {
    const place = projectId ? `in ${projectName(projectId)}` : "outside any project";
    fill(cost, html("b", {}, `About ${counted(tokens, "token")}`), ` ${place}`);
    const silent = empty("Nothing to say", note("Preferences, constraints and recent lessons will appear here."));
    const lines = text ? html("div", { class: "card briefing" }, text.split("\n").map(line)) : silent;
    fill(body, lines, stopped && handoff(stopped));
  });
}

function line(said) {
  const [, id, kind, rest] = said.match(/^\[(\d+)\]( \(.*?\) )(.*)$/s) ?? [];
  const parts = id ? [html("a", { href: addressOf(id) }, `[${id}]`), code(kind), rest] : code(said);
  return html("p", { lang: languageOf(said) }, parts);
}

const handoff = ({ host, updatedAt, branch, task, files, answer }) =>
  html(
    "section",
    { class: "card handoff" },
    html("h2", {}, "Hand-off"),
    note("The whole note, which an agent gets when you ask where you were."),
    facts({
      From: `${host}, ${moment(updatedAt)}`,
      Branch: code(branch),
      "Your last task": task && text({ content: task }),
      "Files edited": files.map((file) => html("div", {}, code(file))),
      "The agent’s last words": answer && text({ content: answer }),
    }),
  );

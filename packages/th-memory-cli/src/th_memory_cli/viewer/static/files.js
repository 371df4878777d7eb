// The files that this machine follows, has offered or has stopped, beside what the chosen one says.

import { call, latest, orNull } from "./api.js";
import { backButton, code, empty, facts, fill, heading, html, note, tag } from "./dom.js";
import { counted, memoryCount } from "./format.js";
import { pager } from "./pager.js";
import { projectName } from "./projects.js";
import { languageOf, outdatedTag, stateOf, text } from "./record.js";
import { address, addressOf, route, scope } from "./route.js";
import { closeItem, split } from "./split.js";

const SECTIONS = 50;
const KINDS = { rules: "Rules", notes: "A host’s notes", team: "The team’s memories", host: "A host’s notes" };
const STATES = { followed: ["Followed", "fresh"], offered: ["Offered", "warning"], stopped: ["Stopped"] };

/** One file may be followed for several projects. */
const idOf = ({ path, projectId }) => `${projectId ?? ""} ${path}`;

export function files(main) {
  const view = split(main, "The chosen file", heading("Files", "Rule files and notes that reach every agent."));
  let shownPlace;

  async function load() {
    view.follow();
    const listed = await call("followed_files", scope());
    const file = route().id ? listed.find((one) => idOf(one) === route().id) : listed[0];
    const values = { limit: SECTIONS, offset: (route().from - 1) * SECTIONS || 0 };
    const page =
      file && (await orNull(call("followed_sections", { path: file.path, projectId: file.projectId, ...values })));
    return { listed, file, page: page && { ...page, ...values } };
  }

  return latest(load, ({ listed, file, page }) => {
    const rows = listed.map((one) => view.row(idOf(one), html("p", { class: "text" }, nameOf(one)), labels(one)));
    const advice = [
      code("th-memory setup"),
      " offers the hosts’ own, and ",
      code("th-memory import --file"),
      " any other.",
    ];
    view.showList(rows.length ? html("div", { class: "rows" }, rows) : empty("No file is followed", note(advice)));
    const none = html(
      "div",
      { class: "empty" },
      backButton("All files", closeItem),
      note("A file’s sections appear here."),
    );
    fill(view.pane, page ? contents(file, page) : none);
    view.showChoice(file && idOf(file));
    if (shownPlace !== (shownPlace = page && `${idOf(file)} ${page.offset}`)) view.pane.scrollTop = 0;
  });
}

const nameOf = ({ kind, name }) => (kind === "host" ? `All notes that ${name} keeps` : name);

function labels({ kind, state, projectId, memories, problems }) {
  const size = kind === "team" ? memoryCount(memories) : counted(memories, "section");
  return html(
    "p",
    { class: "labels" },
    tag(...STATES[state]),
    html("b", {}, KINDS[kind]),
    html("span", {}, projectId ? projectName(projectId) : "Global"),
    state === "followed" && kind !== "host" && html("span", {}, memories ? size : "Nothing yet"),
    problems.length > 0 && tag(counted(problems.length, "problem"), "warning"),
  );
}

const contents = (file, page) => [
  html(
    "header",
    {},
    backButton("All files", closeItem),
    html("h1", {}, nameOf(file)),
    labels(file),
    html("p", {}, meaning(file)),
    file.kind !== "host" && facts({ Path: code(file.path), ...command(file) }),
    file.problems.map((problem) => html("p", { class: "warning" }, `Skipped ${problem}`)),
  ),
  page.hits.length > 0 &&
    html(
      "div",
      { class: "sections" },
      page.hits.map((hit) => section(hit, file)),
    ),
  pager(page, (index) => address({ id: idOf(file), from: index + 1 })),
];

function meaning({ kind, state, memories }) {
  if (state === "offered") return "It has been found, and no agent gets it from th-memory until you follow it.";
  if (state === "stopped") return "It is no longer read, and its memories have ended.";
  if (kind === "host") return "Each folder of notes is listed by itself, once the host has written there.";
  return memories ? "Edit the file to change what agents are told." : "It is missing, or has nothing to remember yet.";
}

function command({ kind, state, name, projectId }) {
  const isOn = state === "followed";
  const spelled = /^[\w./:~-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  const line =
    kind === "team" ? `trust${isOn ? " --revoke" : ""}` : `import --file ${spelled} --${isOn ? "stop" : "apply"}`;
  return {
    [isOn ? "To stop" : "To follow"]: [code(`th-memory ${line}`), projectId && ", in the project’s top folder"],
  };
}

/** A section is stored under its chain of headings. */
function section({ memory, outdated, overriddenBy }, file) {
  const [chain] = memory.content.match(/^(#+ .*\n+)*/);
  const title = chain.trim().replaceAll(/^#+ /gm, "").replaceAll(/\n+/g, " › ");
  return html(
    "div",
    {},
    title && html("h2", { lang: languageOf(title) }, title),
    text({ content: memory.content.slice(chain.length) }),
    html(
      "p",
      { class: "labels" },
      html("a", { href: addressOf(memory.id) }, `Memory #${memory.id}`),
      memory.sourceFile !== file.name && html("span", {}, memory.sourceFile),
      memory.paths.map(code),
      stateOf(memory) && tag(stateOf(memory)),
      overriddenBy.map((id) => html("a", { class: "warning", href: addressOf(id) }, `Overridden by #${id}`)),
      outdatedTag(outdated),
    ),
  );
}

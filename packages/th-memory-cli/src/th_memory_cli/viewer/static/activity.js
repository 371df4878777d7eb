// What the hooks did, how the whole store has grown, and the state of sync.

import { call, latest } from "./api.js";
import { bar, code, facts, fill, heading, html, meters, note, options } from "./dom.js";
import { counted, day, memoryCount, moment, number, titled, total } from "./format.js";
import { projectName } from "./projects.js";
import { adjust, route } from "./route.js";

const SPANS = [30, 90, 365];
// Enough for every type.
const MOST_ROWS = 11;
const EFFECTS = {
  reminders: "Reminders given",
  callsStopped: "Calls stopped by a guard",
  lessons: "Lessons delivered",
  tokens: "Tokens injected, estimated",
  repeats: "Instructions that you had to repeat",
};

export function activity(main) {
  const onchange = () => adjust({ days: span.value });
  const span = html(
    "select",
    { "aria-label": "Period", onchange },
    options(SPANS.map((days) => [days, `Last ${days} days`])),
  );
  const body = html("div", { class: "cards" });
  const title = heading("Activity", "The whole store, in all projects.");
  fill(main, html("div", { class: "page" }, html("div", { class: "between" }, title, span), body));

  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const load = () =>
    Promise.all([
      call("activity", { days: route().days ?? SPANS[0], zone }),
      call("stats", { zone }),
      call("sync_status"),
    ]);

  return latest(load, ([days, stats, sync]) => {
    span.value = days.length;
    const [current, inProjects] = [stats.types, stats.projectSizes].map((counts) => total(Object.values(counts)));
    const figures = [
      [number(current), "Current memories"],
      [number(total(Object.values(stats.statuses))), "With past ones"],
      [number(stats.exchanges), "Exchanges"],
      [number(total(Object.values(stats.interactions))), "Interactions"],
      [`${(stats.sizeBytes / 1e6).toFixed(1)} MB`, "On disk"],
    ];
    fill(
      body,
      html(
        "div",
        { class: "card figures" },
        figures.map(([figure, label]) => html("p", {}, html("b", {}, figure), label)),
      ),
      effects(stats),
      chart("New memories", days, "memories", memoryCount),
      chart("Prompts", days, "prompts", (count) => counted(count, "prompt")),
      html(
        "div",
        { class: "pair" },
        shares("Current memories by type", stats.types, titled),
        shares("Current memories by project", { ...stats.projectSizes, "": current - inProjects }, placeName),
      ),
      syncState(sync),
      note("Stored in ", code(stats.path)),
    );
  });
}

const placeName = (id) => (id ? projectName(id) : "In no project");

function effects({ lastWeek, lastMonth }) {
  const row = (cell, label, ...values) =>
    html(
      "tr",
      {},
      html("th", {}, label),
      values.map((value) => html(cell, {}, value)),
    );
  const rows = Object.entries(EFFECTS).map(([name, label]) =>
    row("td", label, number(lastWeek[name]), number(lastMonth[name])),
  );
  const head = html("thead", {}, row("th", html("h2", {}, "What the hooks did"), "7 days", "30 days"));
  return html("section", { class: "card effects" }, html("table", {}, head, html("tbody", {}, rows)));
}

function syncState({ on, target, syncedAt, unsent, machines, incomplete, problems }) {
  const when = (instant) => (instant ? moment(instant) : "never");
  const machine = ({ name, id, isThis, heardAt }) =>
    html("div", {}, name ?? id, isThis ? " (this machine)" : `, last heard from ${when(heardAt)}`);
  const state = on
    ? facts({
        Target: code(target),
        "Last synced": [when(syncedAt), unsent && "; changes made here since are waiting"],
        Machines: machines.length > 0 && machines.map(machine),
      })
    : note("Off. ", code("th-memory sync init"), " keeps several machines in step.");
  const trouble = [...problems, ...incomplete].map((line) => html("p", { class: "warning" }, line));
  return html("section", { class: "card sync" }, html("h2", {}, "Sync"), state, trouble);
}

function chart(title, days, series, amount) {
  const counts = days.map((found) => found[series]);
  const most = Math.max(...counts);
  const date = (index) => day(`${days.at(index).date}T12:00`);
  const overall = most ? `${amount(total(counts))}, at most ${number(most)} a day` : "None in this period";
  const reading = note(overall);
  const columns = counts.map((count, index) =>
    html(
      "span",
      { onpointerenter: () => fill(reading, `${amount(count)} on ${date(index)}`) },
      bar(count / (most || 1)),
    ),
  );
  const onpointerleave = () => fill(reading, overall);
  return html(
    "section",
    { class: `card ${series}` },
    html("div", { class: "between" }, html("h2", {}, title), reading),
    html("div", { class: "chart", role: "img", "aria-label": `${title} by day`, onpointerleave }, columns),
    html("div", { class: "between" }, note(date(0)), note(date(-1))),
  );
}

function shares(title, counts, name) {
  const largest = Object.entries(counts)
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([key, count]) => [name(key), count]);
  if (largest.length > MOST_ROWS) {
    const rest = largest.splice(MOST_ROWS - 1);
    largest.push([`${number(rest.length)} others`, total(rest.map(([, count]) => count))]);
  }
  const most = Math.max(...largest.map(([, count]) => count));
  const rows = largest.map(([label, count]) => [label, count / most, number(count)]);
  return html("section", { class: "card" }, html("h2", {}, title), rows.length ? meters(rows) : note("None yet."));
}

// How the whole store has grown, and what it holds.

import { call, latest } from "./api.js";
import { bar, fill, heading, html, meters, note, options } from "./dom.js";
import { counted, day, number, projectName, titled, total } from "./format.js";
import { adjust, route } from "./route.js";

const SPANS = [30, 90, 365];
// Enough for every type.
const MOST_ROWS = 11;

export function activity(main, store) {
  const onchange = () => adjust({ days: span.value });
  const span = html(
    "select",
    { "aria-label": "Period", onchange },
    options(SPANS.map((days) => [days, `Last ${days} days`])),
  );
  const body = html("div", { class: "cards" });
  const title = heading("Activity", "The whole store, in all projects. Days are in UTC.");
  fill(main, html("div", { class: "page" }, html("div", { class: "between" }, title, span), body));

  const load = () => Promise.all([call("activity", { days: route().days ?? SPANS[0] }), store()]);

  return latest(load, ([days, stats]) => {
    span.value = days.length;
    const figures = [
      [number(total(Object.values(stats.types))), "Current memories"],
      [number(total(Object.values(stats.statuses))), "With history"],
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
      chart("New memories", days, "memories", (count) => counted(count, "memory", "memories")),
      chart("Prompts", days, "prompts", (count) => counted(count, "prompt")),
      html(
        "div",
        { class: "pair" },
        shares("By type", stats.types, titled),
        shares("Largest projects", stats.projects, projectName),
      ),
      note("Stored in ", html("code", {}, stats.path)),
    );
  });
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
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_ROWS);
  const rows = largest.map(([key, count]) => [name(key), count / largest[0][1], number(count)]);
  return html("section", { class: "card" }, html("h2", {}, title), rows.length ? meters(rows) : note("None yet."));
}

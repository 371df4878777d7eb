// A memory's links: drawn around it, and listed with their text.

import { html, note, svg } from "./dom.js";
import { titled } from "./format.js";
import { labels, text } from "./record.js";
import { addressOf } from "./route.js";

// In the units of the drawing. More neighbours than this would make the labels collide.
const MOST_DRAWN = 6;
const REACH = { x: 190, y: 76 };
const NODE = { x: 34, y: 14 };

export function graph({ memory, links, linked, gone }) {
  const neighbours = linked.map((other) => ({
    other,
    between: links.filter((link) => link.sourceId === other.id || link.targetId === other.id),
  }));
  const drawn = neighbours.slice(0, MOST_DRAWN);
  const points = drawn.map((_, index) => pointAt(index, drawn.length));
  const heights = [0, ...points.map(({ y }) => y)];
  const [top, bottom] = [Math.min(...heights) - 2 * NODE.y, Math.max(...heights) + 2 * NODE.y];
  const width = 2 * (REACH.x + NODE.x) + 4;
  const arrowhead = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 7,
    markerHeight: 7,
    orient: "auto",
  };
  return [
    svg(
      "svg",
      { class: "graph", viewBox: `${-width / 2} ${top} ${width} ${bottom - top}`, "aria-hidden": "true" },
      svg("marker", arrowhead, svg("path", { d: "M0 0 8 4 0 8z" })),
      drawn.map(({ between }, index) => edge(between.at(-1), memory, points[index])),
      drawn.map(({ other }, index) =>
        svg("a", { href: addressOf(other.id), tabindex: -1 }, node(other, points[index])),
      ),
      svg("g", { class: "centre" }, node(memory, { x: 0, y: 0 })),
    ),
    html(
      "ul",
      { class: "linked" },
      neighbours.map((neighbour) => entry(neighbour, memory, gone)),
    ),
  ];
}

function pointAt(index, count) {
  const angle = (2 * Math.PI * index) / count;
  return { x: REACH.x * Math.cos(angle), y: REACH.y * Math.sin(angle) };
}

function edge({ sourceId, relation }, memory, { x, y }) {
  // The share of the line that lies under a node at either end.
  const hidden = Math.min((NODE.x + 3) / Math.abs(x), (NODE.y + 3) / Math.abs(y));
  const [from, to] = sourceId === memory.id ? [hidden, 1 - hidden] : [1 - hidden, hidden];
  return svg(
    "g",
    { class: `edge ${relation}` },
    svg("line", { x1: x * from, y1: y * from, x2: x * to, y2: y * to, "marker-end": "url(#arrow)" }),
    svg("text", { x: x / 2, y: y / 2 }, words(relation)),
  );
}

const node = ({ id, content }, { x, y }) => [
  svg("title", {}, content),
  svg("rect", { x: x - NODE.x, y: y - NODE.y, width: 2 * NODE.x, height: 2 * NODE.y, rx: NODE.y }),
  svg("text", { x, y }, `#${id}`),
];

function entry({ other, between }, memory, gone) {
  const name = (id) => (id === memory.id ? "this" : `#${id}`);
  const said = between.map(
    ({ sourceId, relation, targetId, kind }) =>
      `${name(sourceId)} ${words(relation)} ${name(targetId)}${kind ? ` (${kind})` : ""}`,
  );
  const parts = [note(titled(said.join(", "))), text(other), labels(other, { outdated: gone[other.id] })];
  return html("li", {}, html("a", { href: addressOf(other.id) }, parts));
}

const words = (relation) => relation.replace("_", " ");

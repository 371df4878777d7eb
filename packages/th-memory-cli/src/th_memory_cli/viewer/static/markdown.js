// Elements from the nodes that core makes of Markdown. Only what is listed here is built, and nothing is fetched.

import { html } from "./dom.js";
import { marked } from "./matches.js";

const PLAIN = new Set("p em strong s code blockquote ul li table thead tbody tr br hr".split(" "));
const FOLLOWABLE = /^(https?:\/\/|mailto:)/i;

/** `terms` are marked wherever they occur. */
export const markdown = (nodes, terms) => nodes.map((node) => element(node, terms));

function element(node, terms) {
  if (typeof node === "string") return marked(node, terms);
  const [tag, attributes, ...nodes] = node;
  const children = markdown(nodes, terms);
  if (tag === "table") return html("div", { class: "wide", tabindex: 0 }, html(tag, {}, children));
  if (PLAIN.has(tag)) return html(tag, {}, children);
  if (tag === "ol") return html(tag, { start: attributes.start }, children);
  if (tag === "th" || tag === "td") return html(tag, { class: attributes.style?.match(/right|center/)?.[0] }, children);
  if (tag === "pre") return html(tag, { "data-language": attributes.language || null }, html("code", {}, children));
  // The page's own headings come first.
  if (/^h[1-6]$/.test(tag)) return html(tag < "h3" ? "h3" : "h4", {}, children);
  if (tag === "a") return link(attributes.href, children);
  return children;
}

/** Agents also link to files, which a page cannot open. */
const link = (href, children) =>
  FOLLOWABLE.test(href)
    ? html("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children)
    : html("span", { class: "unlinked", title: href }, children);

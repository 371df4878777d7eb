// Building elements. A string child is always a text node, so stored text can never become markup.

export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace the children. Lists are flattened, and what is null, false or "" is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Like `fill`, for elements in their order, but those that it has stay in place, with the selection and the focus. */
export function patch(element, ...children) {
  const wanted = children.flat().filter(Boolean);
  for (const child of [...element.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, at) => child === element.children[at] || element.insertBefore(child, element.children[at]));
  return element;
}

/** `key` is the shortcut that presses it; see keys.js. */
export const button = (label, onclick, { key, style } = {}) =>
  html(
    "button",
    { type: "button", class: style, onclick, "aria-keyshortcuts": key },
    label,
    key && html("kbd", { "aria-hidden": "true" }, key),
  );

/** On a narrow screen the chosen item covers its list, and this leads back. */
export const backButton = (label, onclick) =>
  html("button", { class: "back quiet", onclick, "aria-keyshortcuts": "Escape" }, `← ${label}`);

export const options = (pairs) => pairs.map(([value, label]) => html("option", { value }, label));

export const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

export const check = (label, control) => html("label", { class: "check" }, control, label);

export const searchBox = (placeholder, oninput) =>
  html("input", { type: "search", name: "q", "aria-label": "Search", placeholder, spellcheck: "false", oninput });

export const tag = (label, style = "") => html("span", { class: `tag ${style}` }, label);

export const code = (value) => value && html("code", {}, value);

/** A list of names and values, without the names that have none. */
export const facts = (named) =>
  html(
    "dl",
    { class: "facts" },
    Object.entries(named).map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)]),
  );

export const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

/** When what had the focus has been redrawn or closed, the keyboard goes on from the chosen item. */
export function restoreFocus() {
  if (document.activeElement !== document.body && isShown(document.activeElement)) return;
  const places = [".rows > [aria-current]", ".detail", "main"].map((selector) => document.querySelector(selector));
  places.find((place) => place && isShown(place)).focus({ preventScroll: true });
}

export const section = (title, ...children) => html("section", {}, html("h2", {}, title), children);

export const note = (...children) => html("p", { class: "note" }, children);

export const empty = (title, ...children) => html("div", { class: "empty" }, html("h2", {}, title), children);

export const heading = (title, text) => html("header", {}, html("h1", {}, title), note(text));

/** A bar that is filled to `share`, from 0 to 1. */
export function bar(share) {
  const element = html("span", { class: "bar" });
  element.style.setProperty("--share", Math.min(Math.max(share, 0), 1));
  return element;
}

/** Rows of [label, share, figure]. */
export const meters = (rows) =>
  html(
    "dl",
    { class: "meters" },
    rows.map(([label, share, figure]) => [html("dt", {}, label), html("dd", {}, bar(share), figure)]),
  );

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

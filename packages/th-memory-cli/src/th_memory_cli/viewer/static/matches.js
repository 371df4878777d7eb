// Finding a hit's `matched` terms in its text. They are folded words, Thai letter groups and glossary concepts.

import { html } from "./dom.js";

/** With `anywhere`, a term may start inside a word. */
export function marked(content, terms, anywhere) {
  let position = 0;
  const parts = spans(content, terms, anywhere).flatMap(([start, end]) => {
    const before = content.slice(position, start);
    position = end;
    return [before, html("mark", {}, content.slice(start, end))];
  });
  return [...parts, content.slice(position)];
}

/** The words that match as written, and the terms that match only in another form or language. */
export function evidence(content, terms) {
  const written = new Set(spans(content, terms).map(([start, end]) => content.slice(start, end)));
  return { written: [...written], related: terms.filter((term) => !pattern(term).test(content)) };
}

/** Overlapping letter groups join up into the words that they came from. */
function spans(content, terms, anywhere) {
  const found = terms
    .flatMap((term) => [...content.matchAll(pattern(term, anywhere))])
    .sort((a, b) => a.index - b.index);
  const joined = [];
  for (const { index, 0: letters } of found) {
    const last = joined.at(-1);
    if (last && index <= last[1]) last[1] = Math.max(last[1], index + letters.length);
    else joined.push([index, index + letters.length]);
  }
  // These vowels are written before their consonant, so at the end of a span they belong to the next word.
  return joined.map(([start, end]) => [start, /[เ-ไ]/.test(content[end - 1]) ? end - 1 : end]);
}

/** Terms lack tone marks, and a span must never part a letter from the marks above and below it. */
function pattern(term, anywhere) {
  const letters = [...term].map((letter) => `\\u{${letter.codePointAt(0).toString(16)}}\\p{M}*`).join("");
  const start = /^\p{M}/u.test(term) ? "\\P{M}\\p{M}*" : /^[a-z]/i.test(term) && !anywhere ? "(?<![a-z])" : "";
  // A stem stands for its whole word.
  const ending = /[a-z]$/i.test(term) && !anywhere ? "(?:[a-z]{1,4}(?![a-z]))?" : "";
  return new RegExp(start + letters + ending, "giu");
}

// Numbers, dates and names as people read them.

const EXCERPT_LETTERS = 80;

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const memoryCount = (count) => counted(count, "memory", "memories");

export const total = (counts) => counts.reduce((sum, count) => sum + count, 0);

/** `FACT` and `related_to` as `Fact` and `Related to`. */
export const titled = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

export const day = (instant) => new Date(instant).toLocaleDateString(undefined, { dateStyle: "medium" });

export const moment = (instant) =>
  new Date(instant).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const period = ({ validFrom, validUntil }) =>
  validUntil
    ? `${day(validFrom)} to ${day(Math.max(new Date(validFrom), new Date(validUntil) - 1))}`
    : `From ${day(validFrom)}`;

/** The last local date before an instant, as a date field wants it. */
export function lastDate(instant) {
  const date = new Date(new Date(instant) - 1);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** A date includes its whole day, in the browser's time zone, which need not be the server's. */
export const endOfDay = (date) => (date ? new Date(`${date}T23:59:59.999`).toJSON() : null);

/** For reading as of a date: late in that day, and before the end of a memory whose last day it is. */
export const lateIn = (date) => (date ? new Date(`${date}T23:59:59`).toJSON() : null);

/** The start of a text, in quotes. */
export function excerpt(content) {
  const letters = [...new Intl.Segmenter().segment(content.replaceAll(/\s+/g, " "))].map(({ segment }) => segment);
  return `“${letters.slice(0, EXCERPT_LETTERS).join("")}${letters.length > EXCERPT_LETTERS ? "…" : ""}”`;
}

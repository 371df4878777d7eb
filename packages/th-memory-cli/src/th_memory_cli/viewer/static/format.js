// Numbers, dates and names as people read them.

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const total = (counts) => counts.reduce((sum, count) => sum + count, 0);

/** `FACT` and `related_to` as `Fact` and `Related to`. */
export const titled = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

export const day = (instant) => new Date(instant).toLocaleDateString(undefined, { dateStyle: "medium" });

export const moment = (instant) =>
  new Date(instant).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const period = ({ validFrom, validUntil }) =>
  validUntil ? `${day(validFrom)} to ${day(validUntil)}` : `From ${day(validFrom)}`;

/** The local date of an instant, as a date field wants it. */
export function dateValue(instant) {
  const date = new Date(instant);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** "As of" a date includes what was said during that day. */
export const endOfDay = (date) => (date ? `${date}T23:59:59.999` : null);

/** `github.com/acme/shop` as `acme/shop`, and `shop@1a2b3c4d` as `shop`. */
export const projectName = (id) => id.replace(/^[^/]+\.[^/]+\//, "").replace(/@[0-9a-f]{8}$/, "");

/** Pairs of id and name. Projects that would share a name keep their whole ids. */
export function projectChoices(ids) {
  const named = Map.groupBy(ids, projectName);
  return ids.map((id) => [id, named.get(projectName(id)).length > 1 ? id : projectName(id)]);
}

// The store's projects, and their names.

import { call } from "./api.js";

let current;
let named;

export async function loadProjects() {
  const { projectSizes, projectId } = await call("stats");
  const ids = new Set([projectId, ...Object.keys(projectSizes).sort()].filter(Boolean));
  current = projectId;
  named = Map.groupBy(ids, shortName);
  return [...ids];
}

/** The one that the viewer was started in, if any. */
export const currentProject = () => current;

/** Projects that would share a name keep their whole ids. */
export const projectName = (id) => (named.get(shortName(id))?.length > 1 ? id : shortName(id));

/** Pairs of id and name, with `chosen` even if it has no memory. */
export const projectChoices = (chosen) =>
  [...new Set([...named.values(), chosen ?? []].flat())].map((id) => [id, projectName(id)]);

/** `github.com/acme/shop` as `acme/shop`, and `shop@1a2b3c4d` as `shop`. */
const shortName = (id) => id.replace(/^[^/]+\.[^/]+\//, "").replace(/@[0-9a-f]{8}$/, "");

await loadProjects();

// Calls to the `Memory` facade. A failure that nobody catches becomes a notice; see main.js.

const token = new URLSearchParams(location.search).get("token");

/** A call that failed for a reason that the user can act on. */
export class Refusal extends Error {}

export async function call(verb, values = {}) {
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(values) };
  const response = await fetch(`/api/${verb}`, request).catch(() => {
    throw new Refusal("The viewer has stopped. Run th-memory ui again and open its new address.");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Refusal(error), { status: response.status });
}

/** The result of a call, or null if what it names is gone. */
export const orNull = (calling) => calling.catch((error) => (error.status === 404 ? null : Promise.reject(error)));

/** One memory in full. */
export const find = (id) => orNull(call("show", { id }));

const loading = new Set();

/**
 * Return a function that runs `load` and passes the result to `show`, unless it is the same as last time. Calls made
 * while it is loading become one more load, so fast typing neither queues up searches nor shows an outdated answer.
 */
export function latest(load, show) {
  let running = null;
  let outdated = false;
  let shown;
  async function run() {
    let result;
    do {
      outdated = false;
      result = await load();
    } while (outdated);
    // Scores drift with the clock.
    const drawn = JSON.stringify([result], (_, value) => (typeof value === "number" ? value.toFixed(2) : value));
    if (drawn !== shown) show(result);
    shown = drawn;
  }
  return () => {
    outdated = true;
    running ??= run().finally(() => {
      loading.delete(running);
      running = null;
    });
    loading.add(running);
    return running;
  };
}

/** Wait until the page shows all that was asked for. */
export async function settled() {
  while (loading.size) await Promise.allSettled(loading);
}

export const choices = await call("choices");

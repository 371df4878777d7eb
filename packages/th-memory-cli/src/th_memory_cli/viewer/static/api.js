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

/** A call that writes, after which whatever is on screen is read again. */
export async function change(verb, values) {
  const result = await call(verb, values);
  dispatchEvent(new Event("storechange"));
  return result;
}

/**
 * Return a function that runs `load` and passes the result to `show`. Calls made while it is loading become one more
 * load, so fast typing neither queues up searches nor shows an outdated answer.
 */
export function latest(load, show) {
  let running = null;
  let outdated = false;
  async function run() {
    let result;
    do {
      outdated = false;
      result = await load();
    } while (outdated);
    show(result);
  }
  return () => {
    outdated = true;
    return (running ??= run().finally(() => (running = null)));
  };
}

export const choices = await call("choices");

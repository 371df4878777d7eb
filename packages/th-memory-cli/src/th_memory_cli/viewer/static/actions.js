// Changing memories. Each call names the revisions that are on screen, and core refuses it if the store has others.

import { call, settled } from "./api.js";
import { notify } from "./dialog.js";
import { button } from "./dom.js";
import { memoryCount } from "./format.js";
import { outcome, report } from "./outcomes.js";
import { adjust, route } from "./route.js";

export const CHANGED = 409;
// About as long as a person takes to see that something moved, and hold back a click.
const REACTION_MS = 500;

const writes = new Set();
let shiftedAt = -Infinity;
let returning = [];

/** The revisions that this page has acted on, unless that was undone. */
export const decided = new Set();

/** Whether the page is being redrawn for the user's own action. */
export const isActing = () => writes.size > 0;

/** What an undo or a refusal has made undecided again, while the page is redrawn for it. */
export const returned = () => returning;

/** Wait until the page shows what the user's actions did. Rejects if one was refused. */
export const acted = () => Promise.all(writes);

/** A view calls this when what a key or a click would act on has changed. */
export function noteShift() {
  if (!isActing()) shiftedAt = performance.now();
}

/** Run a write, and redraw whether or not it was refused. */
export function writing(write) {
  const notices = document.getElementById("notices");
  // Its Undo is still that of the action before.
  notices.ariaBusy = "true";
  const running = write().finally(async () => {
    notices.ariaBusy = null;
    dispatchEvent(new Event("storechange"));
    await settled();
    returning = [];
    writes.delete(running);
  });
  writes.add(running);
  return running;
}

/** For a button. A form holds its own copy of the memory, and so uses `submit`. */
export async function act(action, subjects) {
  // A second click would hit whatever takes the first one's place. Keys wait their turn; see keys.js.
  if (isActing()) return;
  if (performance.now() - shiftedAt > REACTION_MS) return submit(action, subjects).catch(sayIfChanged);
  notify("The page changed just as you acted, so nothing was done.", { style: "failure" });
}

/** `subjects` are memories, or one repeat. `values` are the other arguments of the facade's `act`. */
export const submit = (action, subjects, values = {}) =>
  writing(async () => {
    const seen = subjects.map(({ revision }) => revision);
    const change = await call("act", { action, seen, ...values }).catch((error) => {
      returning = subjects;
      throw error;
    });
    for (const revision of seen) decided.add(revision);
    const said = outcome(action, subjects, change);
    const undo = button("Undo", () => revert(change, said, subjects), { key: "u" });
    notify([said, report(action, subjects, change)], { action: undo });
    if (change.written && route().view === "memories") adjust({ id: change.written.memory.id });
  });

export function sayIfChanged(error) {
  if (error.status !== CHANGED) throw error;
  notify([error.message, ". The page now shows how things stand."], { style: "failure" });
}

const revert = ({ id, written }, said, subjects) =>
  writing(async () => {
    notify("Undoing…");
    returning = subjects;
    const left = await call("revert", { changeId: id });
    for (const { revision } of subjects) decided.delete(revision);
    notify(["Undone: ", said, left.length > 0 && ` Left out: ${memoryCount(left.length)} that changed since.`]);
    if (route().id === String(written?.memory.id)) adjust({ id: subjects[0]?.id });
  }).catch(sayIfChanged);

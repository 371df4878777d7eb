// Changing memories. Each call names the revisions that are on screen, and core refuses it if the store has others.

import { call, settled } from "./api.js";
import { notify } from "./dialog.js";
import { button, html } from "./dom.js";
import { excerpt, memoryCount, titled } from "./format.js";
import { addressOf, adjust, route } from "./route.js";

export const CHANGED = 409;
// About as long as a person takes to see that something moved, and hold back a click.
const REACTION_MS = 500;
const MOST_NAMED = 2;
const DONE = {
  keep: "Kept",
  keep_both: "Kept both",
  archive: "Archived",
  restore: "Restored",
  pin: "Pinned",
  unpin: "Unpinned",
  share: "Shared",
  unshare: "Stopped sharing",
  bring_back: "Took back the change made by",
};

let writes = 0;
let shiftedAt = -Infinity;

/** Whether the page is being redrawn for the user's own action. */
export const isActing = () => writes > 0;

/** A view calls this when what a key or a click would act on has changed. */
export function noteShift() {
  if (!isActing()) shiftedAt = performance.now();
}

/** Run a write, and redraw whether or not it was refused. */
export async function writing(write) {
  const notices = document.getElementById("notices");
  writes += 1;
  // Its Undo is still that of the action before.
  notices.ariaBusy = "true";
  try {
    await write();
  } finally {
    notices.ariaBusy = null;
    dispatchEvent(new Event("storechange"));
    await settled();
    writes -= 1;
  }
}

/** For a button. A form holds its own copy of the memory, and so uses `submit`. */
export async function act(action, memories) {
  // A second press would hit whatever takes the first one's place.
  if (isActing()) return;
  if (performance.now() - shiftedAt > REACTION_MS) return submit(action, memories).catch(sayIfChanged);
  notify("The page changed just as you acted, so nothing was done.", { style: "failure" });
}

export const submit = (action, memories, fields) =>
  writing(async () => {
    const change = await call("act", { action, seen: memories.map(({ revision }) => revision), fields });
    const said = change.written && !DONE[action] ? written(change.written) : decided(action, memories);
    const undo = button("Undo", () => revert(change, said, memories), { key: "u" });
    notify([said, effects(action, change)], { action: undo });
    if (change.written && route().view === "memories") adjust({ id: change.written.memory.id });
  });

export function sayIfChanged(error) {
  if (error.status !== CHANGED) throw error;
  notify([error.message, ". The page now shows how things stand."], { style: "failure" });
}

const revert = ({ id, written }, said, [memory]) =>
  writing(async () => {
    notify("Undoing…");
    await call("revert", { changeId: id });
    notify(["Undone: ", said]);
    if (route().id === String(written?.memory.id)) adjust({ id: memory?.id });
  }).catch(sayIfChanged);

function decided(action, memories) {
  if (DONE[action]) return [DONE[action], " ", named(memories), "."];
  return ["Kept ", named([memories[0]]), " in place of ", named([memories[1]]), "."];
}

function written({ outcome, memory }) {
  return [outcome === "unchanged" ? "Nothing changed in" : titled(outcome), " ", named([memory]), "."];
}

function effects(action, { written, ended, restored }) {
  const listed = (words, memories) => memories?.length > 0 && [` ${words} `, named(memories), "."];
  if (action === "share") return ` Commit ${written.memory.sourceFile} for your team to get it.`;
  if (action === "unshare") return " Commit the file’s removal, or your team keeps it.";
  return [
    !["prefer", "merge"].includes(action) && listed("That replaces", ended),
    listed("That brings back", restored),
    listed("It conflicts with", written?.conflicts),
    written?.guardGaps.map((gap) => ` Its guard is not enforced: ${gap}.`),
    written?.masked && " A secret in it was masked.",
  ];
}

function named(memories) {
  const link = (memory, index) => [index > 0 && " and ", html("a", { href: addressOf(memory.id) }, excerpt(memory))];
  if (memories.length <= MOST_NAMED) return memories.map(link);
  return [link(memories[0]), ` and ${memoryCount(memories.length - 1)} more`];
}

// What a notice says of an action: what was done, and what else came of it.

import { code, html } from "./dom.js";
import { excerpt, memoryCount, titled } from "./format.js";
import { isPinned, WAITS_FOR_PATHS } from "./record.js";
import { addressOf } from "./route.js";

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

export function outcome(action, subjects, { written }) {
  if (action === "dismiss_repeat") return `Dismissed ${excerpt(subjects[0].text)}.`;
  if (DONE[action]) return [DONE[action], " ", named(subjects), "."];
  if (!written) return ["Kept ", named([subjects[0]]), " in place of ", named([subjects[1]]), "."];
  const verb = written.outcome === "unchanged" ? "Nothing changed in" : titled(written.outcome);
  return [verb, " ", named([written.memory]), "."];
}

export function report(action, subjects, { written, ended, restored }) {
  if (action === "share") return ` Commit ${written.memory.sourceFile} for your team to get it.`;
  if (action === "unshare") return " Commit the file’s removal, or your team keeps it.";
  const pinned = action === "pin" ? subjects[0] : written && isPinned(written.memory) && written.memory;
  return [
    !["prefer", "merge"].includes(action) && listed("That replaces", ended),
    broughtBack(restored),
    listed("It conflicts with", written?.conflicts),
    written?.guardGaps.map((gap) => ` Its guard is not enforced: ${gap}.`),
    written?.masked && " A secret in it was masked.",
    pinned?.paths?.length > 0 && ` ${WAITS_FOR_PATHS}`,
  ];
}

/** A guard that returns stops calls again, which must not come as a surprise. */
export function broughtBack(memories) {
  const guards = memories.flatMap(({ blocks }) => blocks).map((guard, index) => [index > 0 && ", ", code(guard)]);
  return [listed("That brings back", memories), guards.length > 0 && [" Its guard again stops ", guards, "."]];
}

const listed = (words, memories) => memories?.length > 0 && [` ${words} `, named(memories), "."];

function named(memories) {
  const link = ({ id, content }) => html("a", { href: addressOf(id) }, excerpt(content));
  if (memories.length <= MOST_NAMED) return memories.map((memory, index) => [index > 0 && " and ", link(memory)]);
  return [link(memories[0]), ` and ${memoryCount(memories.length - 1)} more`];
}

// Erasing a memory, an exchange or a conversation: the question first, and then what went and what is left.

import { CHANGED, sayIfChanged, writing } from "./actions.js";
import { call, find, Refusal } from "./api.js";
import { ask, notify } from "./dialog.js";
import { check, fill, html, note } from "./dom.js";
import { counted, memoryCount, number } from "./format.js";
import { broughtBack } from "./outcomes.js";
import { quoted, text } from "./record.js";
import { addressOf, adjust } from "./route.js";

const MOST_QUOTED = 5;
const FINAL = "It cannot be undone.";
const AT_THE_HOST = "The host’s own transcript stays on disk, but backfill will not bring this back.";

/** The ids that this page has erased, which the list may still show for a moment. */
export const forgotten = new Set();

export function forget(memory, hasVersions = false) {
  const versions = html("input", { type: "checkbox" });
  const body = [
    quoted(memory),
    hasVersions && check("Forget its other versions too", versions),
    note(`This erases it from the store, with the prompts that said it. ${FINAL}`),
  ];
  const values = () => ({ targetIds: [memory.id], seen: [memory.revision], allVersions: versions.checked });
  confirmed(`Forget memory #${memory.id}?`, body, `#${memory.id}`, () => call("forget_many", values()));
}

/** The page goes on to `neighbour`, if the conversation has another exchange. */
export const forgetExchange = ({ id, prompt }, neighbour) =>
  previewed("exchange", prompt, (how) => call("forget_many", { targetIds: [id], ...how }), neighbour);

export const forgetConversation = ({ sessionId, title }) =>
  previewed("conversation", title, (how) => call("forget_conversation", { sessionId, ...how }));

async function previewed(kind, opening, erase, next) {
  const effects = html("div", { class: "fields" });
  let atMost;

  async function look() {
    const preview = await erase({ apply: false });
    fill(effects, await described(preview));
    atMost = [...preview.memories, ...preview.exchanges, ...preview.shortened];
  }

  // Hooks go on writing while the question is open.
  async function eraseAsShown() {
    try {
      return await erase({ apply: true, atMost });
    } catch (error) {
      if (error.status !== CHANGED) throw error;
      await look();
      throw new Refusal("More was added meanwhile, so nothing was forgotten. This now shows all that would go.");
    }
  }

  await look();
  const body = [html("div", { class: "quoted opening" }, text({ content: opening })), effects, note(AT_THE_HOST)];
  if (!document.querySelector("dialog")) confirmed(`Forget this ${kind}?`, body, `the ${kind}`, eraseAsShown, next);
}

async function described(preview) {
  const [memories, restored] = await Promise.all(
    [preview.memories.slice(0, MOST_QUOTED), preview.restored].map(records),
  );
  const more = preview.memories.length - memories.length;
  return [
    html("p", {}, `This erases ${amounts(preview)}.`, broughtBack(restored), ` ${FINAL}`),
    memories.length > 0 && [
      html("h3", {}, "The memories that go with it"),
      memories.map((memory) => quoted(memory)),
      more > 0 && note(`And ${number(more)} more.`),
    ],
    preview.copies.length > 0 && html("div", {}, html("h3", {}, "What stays, and may hold a copy"), copies(preview)),
  ];
}

function confirmed(title, body, subject, erase, next) {
  async function run() {
    const result = await erase();
    for (const id of result.memories) forgotten.add(id);
    const restored = await records(result.restored);
    adjust({ id: next, from: null });
    const left = result.copies.length > 0 && [" These may still hold a copy:", copies(result)];
    notify([`Forgot ${subject}: ${amounts(result)} erased.`, broughtBack(restored), left]);
  }
  ask(title, body, { confirm: "Forget", style: "danger", submit: () => writing(run).catch(sayIfChanged) });
}

const records = async (ids) => (await Promise.all(ids.map(find))).filter(Boolean).map(({ memory }) => memory);

/** An exchange counts among the interactions too, once or with its prompt. */
function amounts({ memories, exchanges, interactions, shortened }) {
  const others = interactions.filter((id) => !exchanges.includes(id)).length;
  const parts = [
    memories.length > 0 && memoryCount(memories.length),
    exchanges.length > 0 && counted(exchanges.length, "exchange"),
    others > 0 && counted(others, "entry of the log", "entries of the log"),
    shortened.length > 0 && `the lines that say it in ${counted(shortened.length, "other answer")}`,
  ];
  return new Intl.ListFormat("en-GB").format(parts.filter(Boolean)) || "what was left of it";
}

/** Core ends a line with the ids that it names. Other lines name files, in which `#` means nothing. */
function copies(result) {
  const link = (part) =>
    /^#\d+$/.test(part) ? html("a", { href: addressOf(part.slice(1)), onclick: leave }, part) : part;
  const item = (copy) => html("li", {}, /, #\d+( and \d+ more)?$/.test(copy) ? copy.split(/(#\d+)/).map(link) : copy);
  return html("ul", { class: "copies" }, result.copies.map(item));
}

const leave = ({ target }) => target.closest("dialog")?.close();

// th-memory's plugin for OpenCode 1 and 2. `th-memory setup` installs and replaces this file, so edits do not last.
//
// It hands each event to `th-memory-hook` on stdin and puts the replies into the system prompt. It never opens the
// store, and never throws: an error in a prompt hook would end the user's turn.
import { execFile } from "node:child_process"

// `th-memory setup` rewrites the next line with absolute paths.
const HOOK: string[] = ["th-memory-hook", "opencode"]

// The hook takes some 50 ms, and waits about a second for a locked store.
const TIMEOUT_MS = 5_000
const MAX_QUEUED = 64
const MAX_CONVERSATIONS = 100
// Reminders ride along with every request until the next compaction. This is about twice the size of a briefing.
const MAX_REMINDER_CHARS = 6_000
// OpenCode has no event for the end of a conversation, and its server may run for weeks.
const QUIET_MS = 10 * 60_000

type Warn = (message: string) => unknown
type Part = { type: string; text?: string; synthetic?: boolean }
type ToolCall = { sessionID: string; id: string; tool: string; input: unknown; error?: string }
type Conversation = { briefing: string; reminders: string[]; isSubagent: Promise<boolean> }

/** Runs the hook for one event at a time, in order. Resolves to the text to inject, and never rejects. */
function hookQueue(warn: Warn) {
  let last: Promise<unknown> = Promise.resolve()
  let queued = 0
  let warned = false

  function giveUp(reason: string): string {
    if (!warned) void guarded(warn)(`th-memory: ${reason}; run \`th-memory doctor\``)
    warned = true
    return ""
  }

  function run(payload: object): Promise<string> {
    return new Promise<string>((resolve, reject) => {
      const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true } as const
      const child = execFile(HOOK[0], HOOK.slice(1), options, (error, out) => (error ? reject(error) : resolve(out)))
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload))
    })
      .then((reply) => (reply.trim() ? String(JSON.parse(reply).hookSpecificOutput.additionalContext) : ""))
      .catch((error) => giveUp(`${HOOK[0]} failed (${error.code ?? error.signal ?? error.name})`))
  }

  return async (payload: object): Promise<string> => {
    if (queued >= MAX_QUEUED) return giveUp("the hook cannot keep up, so events are being dropped")
    queued++
    const reply = last.then(() => run(payload)).finally(() => queued--)
    last = reply
    return reply
  }
}

/** What both versions of OpenCode need, in terms that belong to neither. */
function memory(cwd: string, parentOf: (sessionID: string) => Promise<unknown>, warn: Warn) {
  const enqueue = hookQueue(warn)
  const conversations = new Map<string, Conversation>()
  let replied: Promise<unknown> = Promise.resolve()
  let unfinished: string | undefined
  let quiet: ReturnType<typeof setTimeout> | undefined

  function send(sessionID: string, event: string, fields: object, keep: (text: string) => void): Promise<void> {
    unfinished = sessionID
    clearTimeout(quiet)
    quiet = setTimeout(end, QUIET_MS).unref()
    const kept = enqueue({ hook_event_name: event, session_id: sessionID, cwd, ...fields }).then(keep)
    replied = replied.then(() => kept)
    return kept
  }

  /** A conversation that is new to this process needs its briefing, even if it is an old one resumed. */
  function open(sessionID: string): Conversation {
    const known = conversations.get(sessionID)
    const conversation = known ?? {
      briefing: "",
      reminders: [],
      isSubagent: guarded(parentOf)(sessionID).then(Boolean),
    }
    conversations.delete(sessionID)
    conversations.set(sessionID, conversation)
    if (conversations.size > MAX_CONVERSATIONS) conversations.delete(conversations.keys().next().value!)
    if (!known) void send(sessionID, "SessionStart", {}, (text) => (conversation.briefing = text))
    return conversation
  }

  function report(sessionID: string, event: string, fields: object): Promise<void> {
    const { reminders } = open(sessionID)
    return send(sessionID, event, fields, (text) => {
      if (text && !reminders.includes(text)) reminders.push(text)
      while (reminders.join("").length > MAX_REMINDER_CHARS) reminders.shift()
    })
  }

  async function end(): Promise<void> {
    const sessionID = unfinished
    unfinished = undefined
    clearTimeout(quiet)
    if (sessionID) await promptly(enqueue({ hook_event_name: "SessionEnd", session_id: sessionID, cwd }))
  }

  return {
    async prompt(sessionID: string, messageID: string, prompt: string): Promise<void> {
      // A subagent's prompt was written by the model, so there is nothing to learn from it.
      if (await promptly(open(sessionID).isSubagent)) return
      await promptly(report(sessionID, "UserPromptSubmit", { message_id: messageID, prompt }))
    },
    toolCall({ sessionID, id, tool, input, error }: ToolCall): void {
      const fields = { tool_use_id: id, tool_name: tool, tool_input: input, error }
      void report(sessionID, error === undefined ? "PostToolUse" : "PostToolUseFailure", fields)
    },
    compacted(sessionID: string): void {
      conversations.delete(sessionID)
    },
    async context(sessionID: string): Promise<string[]> {
      const conversation = open(sessionID)
      await promptly(replied)
      return [conversation.briefing, ...conversation.reminders].filter(Boolean)
    },
    end,
  }
}

/** Waits for work, but holds the host up for one timeout at most, however long the queue is. */
function promptly<T>(work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), TIMEOUT_MS)
    void work.then(resolve).finally(() => clearTimeout(timer))
  })
}

function guarded<Args extends unknown[], T>(handler: (...args: Args) => T) {
  return async (...args: Args): Promise<Awaited<T> | undefined> => {
    try {
      return await handler(...args)
    } catch {
      return undefined
    }
  }
}

function textOf(parts: Part[] = []): string {
  return parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n")
}

// The parts of OpenCode's interfaces that are used here. Its SDK is not imported, because that fails offline.

type Version1 = {
  directory: string
  client: {
    app: { log(request: { body: { service: string; level: "warn"; message: string } }): unknown }
    session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> }
  }
}
type Version1Call = { tool: string; sessionID: string; callID: string; args: unknown }
type Version1Result = { output?: string; metadata?: { exit?: number | null } }
type Version1Event = {
  type: string
  properties: { sessionID: string; part: Version1Call & { state?: { status: string; input: unknown; error: string } } }
}

type Version2 = {
  location: { directory: string }
  session?: {
    get(request: { sessionID: string }): Promise<{ parentID?: string }>
    hook(
      name: "prompt",
      run: (event: { sessionID: string; messageID: string; prompt: { text: string } }) => unknown,
    ): unknown
    hook(name: "context", run: (event: { sessionID: string; system: Part[] }) => unknown): unknown
    hook(name: "compaction", run: (event: { sessionID: string }) => unknown): unknown
  }
  tool: { hook(name: "execute.after", run: (event: Version2Call) => unknown): unknown }
}
type Version2Call = Omit<ToolCall, "error"> & {
  error?: { message: string }
  result?: { content?: Part[]; metadata?: { exit?: number | null } }
}

async function server({ directory, client }: Version1) {
  const { prompt, toolCall, compacted, context, end } = memory(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data?.parentID,
    (message) =>
      client?.app ? client.app.log({ body: { service: "th-memory", level: "warn", message } }) : console.warn(message),
  )
  return {
    "chat.message": guarded((input: { sessionID: string }, output: { message?: { id: string }; parts: Part[] }) =>
      prompt(input.sessionID, output.message?.id ?? "", textOf(output.parts)),
    ),
    "tool.execute.after": guarded(({ sessionID, callID, tool, args }: Version1Call, result: Version1Result) => {
      const error = result.metadata?.exit ? (result.output ?? "") : undefined
      toolCall({ sessionID, id: callID, tool, input: args, error })
    }),
    "experimental.chat.system.transform": guarded(
      async (input: { sessionID?: string }, output: { system: string[] }) => {
        if (input.sessionID) output.system.push(...(await context(input.sessionID)))
      },
    ),
    event: guarded(({ event: { type, properties } }: { event: Version1Event }) => {
      if (type === "session.compacted") compacted(properties.sessionID)
      // A tool that throws gets no `tool.execute.after`.
      if (type === "message.part.updated" && properties.part.state?.status === "error") {
        const { sessionID, callID, tool, state } = properties.part
        toolCall({ sessionID, id: callID, tool, input: state.input, error: state.error })
      }
    }),
    dispose: guarded(end),
  }
}

async function setup({ location, session, tool }: Version2) {
  if (!session?.hook) return undefined // OpenCode 1 calls this too.
  const { prompt, toolCall, compacted, context, end } = memory(
    location.directory,
    async (sessionID) => (await session.get({ sessionID })).parentID,
    console.warn,
  )
  await session.hook(
    "prompt",
    guarded((event) => prompt(event.sessionID, event.messageID, event.prompt.text)),
  )
  await session.hook(
    "compaction",
    guarded((event) => compacted(event.sessionID)),
  )
  await session.hook(
    "context",
    guarded(async (event) => {
      for (const text of await context(event.sessionID)) event.system.push({ type: "text", text })
    }),
  )
  await tool.hook(
    "execute.after",
    guarded(({ error, result, ...call }) => {
      // Code mode reports the script as well as each tool that it called, all under one id.
      if (call.tool === "execute") return
      toolCall({ ...call, error: result?.metadata?.exit ? textOf(result.content) : error?.message })
    }),
  )
  return guarded(end)
}

export default { id: "th-memory", server, setup: guarded(setup) }

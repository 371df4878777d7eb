// th-memory's plugin for OpenCode 1 and 2. `th-memory setup` installs and replaces this file, so edits do not last.
//
// It hands each event to `th-memory-hook` on stdin and puts the replies into the system prompt. It never opens the
// store. It throws only to refuse a guarded tool call: an error in a prompt hook would end the user's turn.
import { spawn } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"

// `th-memory setup` rewrites the next line with absolute paths.
const HOOK: string[] = ["th-memory-hook", "opencode"]

// The hook takes some 50 ms, and waits about a second for a locked store.
const TIMEOUT_MS = 5_000
// A guard may wait longer for a store on a network file system, and stopping it would let the call through.
const GUARD_TIMEOUT_MS = 10_000
// Long enough for the server's first start after an upgrade, which waits for the MCP SDK.
const TOOLS_TIMEOUT_MS = 2_000
const TOOLS_POLL_MS = 10
const MAX_QUEUED = 64
const MAX_CONVERSATIONS = 100
// Reminders ride along with every request until the next compaction. This is the size of a full briefing.
const MAX_REMINDER_CHARS = 6_000
// OpenCode has no event for the end of a conversation, and its server may run for weeks.
const QUIET_MS = 10 * 60_000
// The tools that a guard can stop. The others do not wait for the hook.
const GUARDED_TOOLS = ["bash", "shell", "edit", "multiedit", "write", "patch", "apply_patch"]
// Our reply shows which conversation saved, saw or forgot a memory. No other result of a call that worked is passed on.
const TELLING_TOOL = /(remember|save_lesson|update_memory|recall|get_context|get_profile|forget)$/
const CHECK = /<memory-check>[^]*?<\/memory-check>/g

type Tell = (message: string) => unknown
type Variables = Record<string, string>
type Part = { type: string; text?: string; synthetic?: boolean; ignored?: boolean }
type ToolCall = { sessionID: string; id: string; tool: string; input: unknown }
type Outcome = { error?: string; exit?: number | null; output?: string }
type Origin = {
  parentID?: string
  agent?: string
  title?: string
  fork?: { sessionID?: string }
  permission?: { permission: string; action: string }[]
}
type Reply = { context?: string; notice?: string; refusal?: string }
type Conversation = {
  kind: Promise<"subagent" | "run" | "other">
  origin?: Origin
  /** Settles once the hook has seen the last prompt, which may lift a guard or end a lift. */
  prompted?: Promise<unknown>
  started?: boolean
  briefing: string
  reminders: string[]
  prompt?: string
  answer?: string
  /** OpenCode 1 reports the summary that it is writing like an answer. */
  compacting?: boolean
}

/** Runs the hook for one event at a time, in order, except that a guard waits for none. Never rejects. */
function hookQueue(warn: Tell, variables: Variables) {
  let last: Promise<unknown> = Promise.resolve()
  let queued = 0
  let warned = false

  function giveUp(reason: string): Reply {
    if (!warned) void guarded(warn)(`th-memory: ${reason}; run \`th-memory doctor\``)
    warned = true
    return {}
  }

  function run(payload: object, timeout = TIMEOUT_MS): Promise<Reply> {
    return new Promise<string>((resolve, reject) => {
      // Detached, because `opencode run` signals its whole process group right after the last answer.
      const detached = process.platform !== "win32"
      const options = { timeout, killSignal: "SIGKILL", windowsHide: true, detached } as const
      const env = { ...process.env, ...variables }
      const child = spawn(HOOK[0], HOOK.slice(1), { ...options, env, stdio: ["pipe", "pipe", "ignore"] })
      let out = ""
      child.stdout.on("data", (chunk) => (out += chunk))
      child.on("error", reject).on("close", (code, signal) => (code === 0 ? resolve(out) : reject({ code, signal })))
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    })
      .then((reply) => {
        const { hookSpecificOutput: output, systemMessage } = JSON.parse(reply.trim() || "{}")
        return { context: output?.additionalContext, refusal: output?.permissionDecisionReason, notice: systemMessage }
      })
      .catch((error) => giveUp(`${HOOK[0]} failed (${error.code ?? error.signal ?? error.name})`))
  }

  return async (payload: { hook_event_name: string; [field: string]: unknown }): Promise<Reply> => {
    if (payload.hook_event_name === "PreToolUse") return run(payload, GUARD_TIMEOUT_MS)
    const isDropped = queued >= MAX_QUEUED && payload.hook_event_name !== "UserPromptSubmit"
    if (isDropped) return giveUp("the hook cannot keep up, so events are being dropped")
    queued++
    const reply = last.then(() => run(payload)).finally(() => queued--)
    last = reply
    return reply
  }
}

/** What both versions of OpenCode need, in terms that belong to neither. */
function memory(
  cwd: string,
  variables: Variables,
  originOf: (sessionID: string) => Promise<Origin | undefined>,
  warn: Tell,
  notify?: Tell,
) {
  const enqueue = hookQueue(warn, variables)
  const conversations = new Map<string, Conversation>()
  const refused = new Set<string>()
  let replied: Promise<unknown> = Promise.resolve()
  let unfinished: string | undefined
  let quiet: ReturnType<typeof setTimeout> | undefined

  function send(sessionID: string, event: string, fields: object, keep = (_: string) => {}): Promise<Reply> {
    unfinished = sessionID
    clearTimeout(quiet)
    quiet = setTimeout(end, QUIET_MS).unref()
    const origin = conversations.get(sessionID)?.origin
    const agent = origin?.parentID ? { agent_id: sessionID, agent_type: origin.agent } : {}
    const common = { session_id: sessionID, cwd, shows_notice: Boolean(notify), ...agent }
    const payload = { hook_event_name: event, ...common, ...fields }
    const kept = enqueue(payload).then((reply) => {
      keep(reply.context ?? "")
      if (notify && reply.notice) void guarded(notify)(reply.notice)
      return reply
    })
    replied = replied.then(() => kept)
    return kept
  }

  /** A conversation that is new to this process needs its briefing, even if it is an old one resumed. */
  async function open(sessionID: string, prompt?: string): Promise<Conversation> {
    const conversation: Conversation = conversations.get(sessionID) ?? {
      briefing: "",
      reminders: [],
      kind: promptly(guarded(originOf)(sessionID)).then((origin) => {
        conversation.origin = origin
        return kindOf(origin)
      }),
    }
    conversations.delete(sessionID)
    conversations.set(sessionID, conversation)
    if (conversations.size > MAX_CONVERSATIONS) conversations.delete(conversations.keys().next().value!)
    conversation.prompt = prompt ?? conversation.prompt
    const kind = await conversation.kind
    if (!conversation.started) {
      conversation.started = true
      const event = kind === "subagent" ? "SubagentStart" : "SessionStart"
      // Only the way in which a prompt is quoted tells a run of OpenCode 2.
      const fields = { headless: kind === "run", prompt: conversation.prompt, ...descent(conversation.origin) }
      void send(sessionID, event, fields, (text) => (conversation.briefing = text))
    }
    return conversation
  }

  function report(sessionID: string, { reminders }: Conversation, event: string, fields: object): Promise<Reply> {
    return send(sessionID, event, fields, (text) => {
      if (text && !reminders.includes(text)) reminders.push(text)
      while (reminders.join("").length > MAX_REMINDER_CHARS) reminders.shift()
    })
  }

  async function turnEnded(sessionID: string): Promise<void> {
    const conversation = conversations.get(sessionID)
    const answer = conversation?.answer
    if (conversation) conversation.compacting = false
    if (!conversation || answer === undefined) return
    conversation.answer = undefined
    const kind = await conversation.kind
    if (kind === "subagent") return
    const fields = { headless: kind === "run", prompt: conversation.prompt, last_assistant_message: answer }
    await promptly(send(sessionID, "Stop", fields))
  }

  async function end(): Promise<void> {
    if (unfinished) await turnEnded(unfinished) // The host may exit before it reports that.
    const sessionID = unfinished
    unfinished = undefined
    clearTimeout(quiet)
    if (sessionID) await promptly(enqueue({ hook_event_name: "SessionEnd", session_id: sessionID, cwd }))
  }

  return {
    async prompt(sessionID: string, messageID: string, prompt: string): Promise<void> {
      const conversation = await open(sessionID, prompt)
      const { reminders } = conversation
      const kind = await conversation.kind
      // A subagent's prompt was written by the model, so there is nothing to learn from it.
      if (kind === "subagent") return
      // A check is about the prompt that it came with.
      reminders.splice(0, Infinity, ...reminders.map((text) => text.replace(CHECK, "").trim()).filter(Boolean))
      const fields = { headless: kind === "run", message_id: messageID, prompt }
      await promptly((conversation.prompted = report(sessionID, conversation, "UserPromptSubmit", fields)))
    },
    /** Resolves to the reason why the call must not run, if there is one. */
    async refusal({ sessionID, id, tool, input }: ToolCall): Promise<string | undefined> {
      if (!GUARDED_TOOLS.includes(tool)) return undefined
      await open(sessionID)
      // A guard is lifted in the conversation in which the user types, and so for its subagents.
      let topID = sessionID
      for (let depth = 0; depth < MAX_CONVERSATIONS; depth++) topID = conversations.get(topID)?.origin?.parentID ?? topID
      await conversations.get(topID)?.prompted
      const { refusal } = await send(topID, "PreToolUse", { tool_use_id: id, tool_name: tool, tool_input: input })
      if (refusal) refused.add(id)
      if (refused.size > MAX_QUEUED) refused.delete(refused.values().next().value!)
      return refusal
    },
    async toolCall({ sessionID, id, tool, input }: ToolCall, { error, exit, output }: Outcome): Promise<void> {
      if (refused.has(id)) return // The host reports it as a failure.
      const isOurs = TELLING_TOOL.test(tool) || String((input as { command?: unknown })?.command).includes("th-memory")
      const fields = { tool_use_id: id, tool_name: tool, tool_input: input, error, exit_status: exit }
      const event = error === undefined ? "PostToolUse" : "PostToolUseFailure"
      void report(sessionID, await open(sessionID), event, { ...fields, tool_response: isOurs ? output : undefined })
    },
    answered(sessionID: string, text: string): void {
      const conversation = conversations.get(sessionID)
      if (conversation && !conversation.compacting && text.trim()) conversation.answer = text
    },
    turnEnded,
    compacting(sessionID: string): void {
      const conversation = conversations.get(sessionID)
      if (conversation) conversation.compacting = true
    },
    compacted(sessionID: string): void {
      const conversation = conversations.get(sessionID)
      if (conversation) Object.assign(conversation, { started: false, compacting: false, briefing: "", reminders: [] })
    },
    async context(sessionID: string): Promise<string[]> {
      const conversation = await open(sessionID)
      await promptly(replied)
      return [conversation.briefing, ...conversation.reminders].filter(Boolean)
    },
    end,
  }
}

/** OpenCode 1's `opencode run` forbids questions to the user. */
function kindOf(origin?: Origin): Awaited<Conversation["kind"]> {
  if (origin?.parentID) return "subagent"
  const rules = Array.isArray(origin?.permission) ? origin.permission : []
  return rules.some((rule) => rule?.permission === "question" && rule.action === "deny") ? "run" : "other"
}

/** OpenCode 1 marks a fork only in its title. */
function descent({ parentID, fork, title }: Origin = {}) {
  return { parent_session_id: parentID ?? fork?.sessionID, is_fork: /\(fork #\d+\)$/.test(title ?? "") || undefined }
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

/** The host gives the model this error in place of the tool's result. */
function refuse(reason: string | undefined): void {
  if (reason) throw new Error(reason)
}

function textOf(parts: Part[] = []): string {
  const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
  return typed.map((part) => part.text).join("\n")
}

// The parts of OpenCode's interfaces that are used here. Its SDK is not imported, because that fails offline.

type Version1 = {
  directory: string
  client: {
    app: { log(request: { body: { service: string; level: "warn"; message: string } }): unknown }
    tui: { showToast(request: { body: { message: string; variant: "info" } }): unknown }
    session: { get(request: { path: { id: string } }): Promise<{ data?: Origin }> } & Partial<Version1Senders>
  }
}
type Version1Prompt = { path?: { id?: string }; body?: { parts?: Part[] } }
type Version1Senders = Record<"prompt" | "promptAsync", (request: Version1Prompt) => unknown>
type Version1Call = { tool: string; sessionID: string; callID: string; args: unknown }
type Version1Result = { output?: string; content?: Part[]; metadata?: { exit?: number | null } }
type Version1Event = {
  type: string
  properties: { sessionID: string; part: Version1Call & { state?: { status: string; input: unknown; error: string } } }
}

type Version2 = {
  location: { directory: string }
  session?: {
    get(request: { sessionID: string }): Promise<Origin>
    hook(
      name: "prompt",
      run: (event: { sessionID: string; messageID: string; prompt: { text: string } }) => unknown,
    ): unknown
    hook(name: "context", run: (event: { sessionID: string; system: Part[] }) => unknown): unknown
    hook(name: "compaction", run: (event: { sessionID: string }) => unknown): unknown
  }
  tool: {
    hook(name: "execute.before" | "execute.after", run: (event: Version2Call) => unknown): unknown
    list(): Promise<{ id: string }[]>
  }
  mcp: { list(): Promise<{ data: { name: string; status: { status: string } }[] }> }
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<Version2Event> }
}
type Version2Event = { type: string; data: { sessionID: string; text: string } }
type Version2Call = ToolCall & {
  error?: { message: string }
  result?: { content?: Part[]; metadata?: { exit?: number | null } }
}

/**
 * Returns a test for the prompts that other plugins send. OpenCode 1 reports those just like the user's, but it gives
 * all plugins one client, so they can be seen on their way.
 */
function watchPlugins(session: Partial<Version1Senders> = {}) {
  const sent: string[] = []
  const spell = (sessionID?: string, parts?: Part[]) => `${sessionID} ${textOf(parts)}`
  const note = guarded(({ path, body }: Version1Prompt) => {
    if (sent.push(spell(path?.id, body?.parts)) > MAX_QUEUED) sent.shift()
  })
  for (const name of ["prompt", "promptAsync"] as const) {
    const send = session[name]
    if (send) session[name] = (...request) => (void note(...request), send.apply(session, request))
  }
  return (sessionID: string, parts: Part[]): boolean => {
    const index = sent.indexOf(spell(sessionID, parts))
    return index >= 0 && Boolean(sent.splice(index, 1))
  }
}

async function server({ directory, client }: Version1) {
  const { prompt, refusal, toolCall, answered, turnEnded, compacting, compacted, context, end } = memory(
    directory,
    {},
    async (id) => (await client.session.get({ path: { id } })).data,
    (message) =>
      client?.app ? client.app.log({ body: { service: "th-memory", level: "warn", message } }) : console.warn(message),
    (message) => client.tui.showToast({ body: { message, variant: "info" } }),
  )
  const isPlugins = watchPlugins(client?.session)
  const refusalOf = guarded(({ sessionID, callID, tool }: Omit<Version1Call, "args">, { args }: { args: unknown }) =>
    refusal({ sessionID, id: callID, tool, input: args }),
  )
  return {
    "tool.execute.before": (...call: Parameters<typeof refusalOf>) => refusalOf(...call).then(refuse),
    "experimental.text.complete": guarded((input: { sessionID: string }, output: { text: string }) =>
      answered(input.sessionID, output.text),
    ),
    "experimental.session.compacting": guarded((input: { sessionID: string }) => compacting(input.sessionID)),
    "chat.message": guarded((input: { sessionID: string }, output: { message?: { id: string }; parts: Part[] }) =>
      isPlugins(input.sessionID, output.parts)
        ? undefined
        : prompt(input.sessionID, output.message?.id ?? "", textOf(output.parts)),
    ),
    "tool.execute.after": guarded(({ sessionID, callID, tool, args }: Version1Call, result: Version1Result) => {
      const exit = result.metadata?.exit
      const output = result.output ?? textOf(result.content)
      return toolCall({ sessionID, id: callID, tool, input: args }, { error: exit ? output : undefined, exit, output })
    }),
    "experimental.chat.system.transform": guarded(
      async (input: { sessionID?: string }, output: { system: string[] }) => {
        if (input.sessionID) output.system.push(...(await context(input.sessionID)))
      },
    ),
    event: guarded(({ event: { type, properties } }: { event: Version1Event }) => {
      if (type === "session.compacted") compacted(properties.sessionID)
      if (type === "session.idle") return turnEnded(properties.sessionID)
      // A tool that throws gets no `tool.execute.after`.
      if (type === "message.part.updated" && properties.part.state?.status === "error") {
        const { sessionID, callID, tool, state } = properties.part
        return toolCall({ sessionID, id: callID, tool, input: state.input }, { error: state.error })
      }
    }),
    dispose: guarded(end),
  }
}

/** OpenCode 2 does not wait for servers, and offers their tools some 150 ms after they connect. */
async function toolsOffered({ mcp, tool }: Pick<Version2, "mcp" | "tool">): Promise<void> {
  for (const deadline = performance.now() + TOOLS_TIMEOUT_MS; performance.now() < deadline; ) {
    const status = (await mcp.list()).data.find(({ name }) => name === "th-memory")?.status.status
    if (status !== "pending" && status !== "connected") return
    if ((await tool.list()).some(({ id }) => id.startsWith("th-memory_"))) return
    await sleep(TOOLS_POLL_MS)
  }
}

async function setup({ location, session, tool, mcp, event }: Version2) {
  if (!session?.hook) return undefined // OpenCode 1 calls this too.
  const { prompt, refusal, toolCall, answered, turnEnded, compacted, context, end } = memory(
    location.directory,
    // This version reads no CLAUDE.md, which is what the switch means in version 1.
    { OPENCODE_DISABLE_CLAUDE_CODE: "1" },
    (sessionID) => session.get({ sessionID }),
    console.warn,
  )
  let tools: Promise<unknown> | undefined
  await session.hook(
    "prompt",
    guarded(async (event) => {
      // A check asks for `remember`, so the first request needs it.
      tools ??= promptly(guarded(toolsOffered)({ mcp, tool }))
      await prompt(event.sessionID, event.messageID, event.prompt.text)
      await tools
    }),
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
  await tool.hook("execute.before", (call) => guarded(refusal)(call).then(refuse))
  await tool.hook(
    "execute.after",
    guarded(({ error, result, ...call }) => {
      // Code mode reports the script as well as each tool that it called, all under one id.
      if (call.tool === "execute") return
      const exit = result?.metadata?.exit
      const output = textOf(result?.content)
      return toolCall(call, { error: exit ? output : error?.message, exit, output })
    }),
  )
  const subscription = new AbortController()
  void guarded(async () => {
    for await (const { type, data } of event.subscribe({ signal: subscription.signal })) {
      if (type === "session.text.ended") answered(data.sessionID, data.text)
      if (type === "session.execution.succeeded") void turnEnded(data.sessionID)
    }
  })()
  return guarded(() => end().finally(() => subscription.abort()))
}

export default { id: "th-memory", server, setup: guarded(setup) }

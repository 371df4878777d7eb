// The plugin under a mock of each OpenCode version, with the real `th-memory-hook` and `th-memory` from the PATH.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { PassThrough } from "node:stream"
import { after, test } from "node:test"
import { setImmediate } from "node:timers/promises"
import { pathToFileURL } from "node:url"

type Plugin = typeof import("./th-memory.ts").default

/** What a test does to a host, whichever version it is. */
type Host = {
  prompt(text: string, session?: string): Promise<unknown>
  shell(command: string, exit: number, output: string): Promise<unknown>
  toolError(tool: string, message: string): Promise<unknown>
  toolResult(tool: string, output: string): Promise<unknown>
  /** Missing where the host does not report such a prompt as the user's. */
  pluginPrompt?(text: string): Promise<unknown>
  /** Rejects if the call is refused. */
  beforeShell(command: string, session?: string): Promise<unknown>
  answer(text: string): Promise<unknown>
  compact(): Promise<unknown>
  system(session?: string): Promise<string>
  exit(): Promise<unknown>
  malformed(): Promise<unknown>
  warnings: string[]
  /** Missing where the host cannot show any. */
  notices?: string[]
}

const SOURCE = readFileSync(new URL("th-memory.ts", import.meta.url), "utf8")
const root = mkdtempSync(join(tmpdir(), "th-memory-plugin-"))
process.env.HOME = process.env.USERPROFILE = root
after(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }))

let ids = 0
const nextID = () => `id${++ids}`
const parentOf = (session: string) => ({
  parentID: session === "child" ? "main" : undefined,
  permission: session === "run" ? [{ permission: "question", action: "deny" }] : undefined,
})

async function version1(plugin: Plugin, directory: string): Promise<Host> {
  const warnings: string[] = []
  const notices: string[] = []
  await plugin.setup({} as never)
  const session = {
    get: async ({ path }: { path: { id: string } }) => ({ data: parentOf(path.id) }),
    promptAsync: ({ path, body }: any): Promise<unknown> => hooks["chat.message"]({ sessionID: path.id }, body),
  }
  const hooks = await plugin.server({
    directory,
    client: {
      app: { log: ({ body }) => warnings.push(body.message) },
      tui: { showToast: ({ body }) => notices.push(body.message) },
      session,
    },
  })
  const call = (tool: string) => ({ tool, sessionID: "main", callID: nextID() })
  const emit = (type: string, properties: object) => hooks.event({ event: { type, properties } as never })
  return {
    prompt(text, sessionID = "main") {
      const parts = [
        { type: "text", text },
        { type: "text", text: "added by the host", synthetic: true },
      ]
      return hooks["chat.message"]({ sessionID }, { message: { id: nextID() }, parts })
    },
    shell: (command, exit, output) =>
      hooks["tool.execute.after"]({ ...call("bash"), args: { command } }, { output, metadata: { exit } }),
    pluginPrompt: (text) => session.promptAsync({ path: { id: "main" }, body: { parts: [{ type: "text", text }] } }),
    toolResult: (tool, text) =>
      hooks["tool.execute.after"]({ ...call(tool), args: {} }, { content: [{ type: "text", text }] }),
    async toolError(tool, error) {
      const part = { ...call(tool), state: { status: "error", input: {}, error } }
      await emit("message.part.updated", { part })
      await emit("message.part.updated", { part })
    },
    async beforeShell(command, sessionID = "main") {
      const made = { ...call("bash"), sessionID }
      await hooks["tool.execute.before"](made, { args: { command } }).catch(async ({ message: error }) => {
        await emit("message.part.updated", { part: { ...made, state: { status: "error", input: { command }, error } } })
        throw new Error(error)
      })
    },
    async answer(text) {
      await hooks["experimental.text.complete"]({ sessionID: "main" }, { text })
      await emit("session.idle", { sessionID: "main" })
    },
    notices,
    compact: () => emit("session.compacted", { sessionID: "main" }),
    async system(sessionID = "main") {
      const output = { system: [] }
      await hooks["experimental.chat.system.transform"]({ sessionID }, output)
      return output.system.join("\n")
    },
    exit: () => hooks.dispose(),
    malformed: () => Promise.all(Object.values(hooks).map((hook) => hook(null as never, null as never))),
    warnings,
  }
}

/** What OpenCode 2 says of our server, and the tools that it offers. */
type Server = { status(): string; tools(): string[] }
const READY: Server = { status: () => "connected", tools: () => ["th-memory_remember"] }

async function version2(plugin: Plugin, directory: string, server = READY): Promise<Host> {
  const warnings: string[] = []
  console.warn = (message) => warnings.push(message)
  const hooks: Record<string, (event: any) => Promise<unknown>> = {}
  const hook = (name: string, run: (event: any) => any) => void (hooks[name] = run)
  const events = new PassThrough({ objectMode: true })
  const cleanUp = await plugin.setup({
    location: { directory },
    session: { hook, get: async ({ sessionID }) => parentOf(sessionID) },
    tool: { hook, list: async () => server.tools().map((id) => ({ id })) },
    mcp: { list: async () => ({ data: [{ name: "th-memory", status: { status: server.status() } }] }) },
    event: { subscribe: () => events },
  })
  const call = (tool: string, rest: object) =>
    hooks["execute.after"]({ tool, sessionID: "main", id: nextID(), ...rest })
  return {
    prompt: (text, sessionID = "main") => hooks.prompt({ sessionID, messageID: nextID(), prompt: { text } }),
    shell: (command, exit, text) =>
      call("shell", { input: { command }, result: { content: [{ type: "text", text }], metadata: { exit } } }),
    toolResult: (tool, text) => call(tool, { input: {}, result: { content: [{ type: "text", text }] } }),
    toolError: (tool, message) => call(tool, { input: {}, error: { message } }),
    beforeShell: (command, sessionID = "main") =>
      hooks["execute.before"]({ tool: "shell", sessionID, id: nextID(), input: { command } }),
    async answer(text) {
      events.write({ type: "session.text.ended", data: { sessionID: "main", text } })
      events.write({ type: "session.execution.succeeded", data: { sessionID: "main" } })
      await setImmediate()
    },
    compact: () => hooks.compaction({ sessionID: "main" }),
    async system(sessionID = "main") {
      const system: { text: string }[] = []
      await hooks.context({ sessionID, system })
      return system.map((part) => part.text).join("\n")
    },
    exit: () => cleanUp!(),
    malformed: () => Promise.all(Object.values(hooks).map((run) => run(null))),
    warnings,
  }
}

for (const start of [version1, version2]) {
  /** Installs a copy as `setup` does. `script` is JavaScript to run in place of the hook. */
  async function launch(hook: { program?: string; script?: string } = {}, server?: Server) {
    const folder = mkdtempSync(join(root, "ผู้ใช้ $HOME (dev) "))
    const db = join(folder, "memory.db")
    const argv = hook.script
      ? [process.execPath, "-e", hook.script]
      : [hook.program ?? "th-memory-hook", "opencode", "--db", db]
    const copy = join(folder, "th-memory.mts")
    writeFileSync(
      copy,
      SOURCE.replace(/^const HOOK.*/m, () => `const HOOK = ${JSON.stringify(argv)}`),
    )
    const host = await start((await import(pathToFileURL(copy).href)).default, folder, server)
    const cli = (...words: string[]) =>
      execFileSync("th-memory", ["--db", db, ...words], { cwd: folder, encoding: "utf8" })
    const captured = (kind: string): string[] =>
      JSON.parse(cli("recent", "--kind", kind, "--json")).result.interactions.map(
        (row: { content: string }) => row.content,
      )
    return { host, cli, captured }
  }

  test(`${start.name}: captures what the user typed, once, and not what the model told a subagent`, async () => {
    const { host, captured } = await launch()
    await host.prompt('"use uv for installs"')
    await host.prompt("Always search the whole tree", "child")
    assert.deepEqual(captured("prompt"), ["use uv for installs"])
    assert.deepEqual(host.warnings, [])
  })

  test(`${start.name}: names a subagent's parent, whose private text it may repeat`, async () => {
    const script = `const { parent_session_id: additionalContext } = JSON.parse(require("fs").readFileSync(0))
      console.log(JSON.stringify({ hookSpecificOutput: { additionalContext } }))`
    const { host } = await launch({ script })
    assert.match(await host.system("child"), /main/)
  })

  test(`${start.name}: says what decides which rule files an agent has`, async () => {
    const script = `const { agent_id } = JSON.parse(require("fs").readFileSync(0))
      const additionalContext = "agent " + agent_id + ", switch " + process.env.OPENCODE_DISABLE_CLAUDE_CODE
      console.log(JSON.stringify({ hookSpecificOutput: { additionalContext } }))`
    const { host } = await launch({ script })
    assert.match(await host.system(), /agent undefined/)
    assert.equal(await host.system("child"), `agent child, switch ${start === version1 ? undefined : 1}`)
  })

  test(`${start.name}: briefs every request, and anew after a compaction`, async () => {
    const { host } = await launch()
    await host.prompt("Remember that I prefer pnpm", "earlier")
    await host.prompt("hello")
    const briefing = await host.system()
    assert.match(briefing, /<memory-reference>[^]*pnpm/)
    assert.equal(await host.system(), briefing)
    assert.match(briefing, /<memory-guide>/)
    assert.match(await host.system("child"), /pnpm/)
    assert.doesNotMatch(await host.system("child"), /memory-guide/)

    await host.prompt("จำไว้ว่าฉันชอบใช้ helix", "earlier")
    await host.compact()
    const afterwards = await host.system()
    assert.match(afterwards, /helix[^]*<memory-guide>/)
    assert.equal(afterwards.split("pnpm").length, briefing.split("pnpm").length)
  })

  test(`${start.name}: captures tool calls, and answers a failure with its lesson`, async () => {
    const { host, cli, captured } = await launch()
    await host.prompt("hello")
    const lesson = ["--situation", "Running next build", "--mistake", "It failed with JavaScript heap out of memory"]
    cli("lesson", ...lesson, "--correction", "Raise max-old-space-size")
    await host.shell("echo hello", 0, "hello")
    await host.toolError("read", "File not found: nope")
    await host.toolError("th-memory_recall", "one of our own")
    assert.doesNotMatch(await host.system(), /max-old-space-size/)
    await host.shell("next build", 134, "FATAL ERROR: JavaScript heap out of memory")
    assert.match(await host.system(), /max-old-space-size/)
    assert.equal(captured("tool_call").length, 1)
    assert.equal(captured("error").length, 2)
  })

  test(`${start.name}: refuses a guarded command until it is lifted, and does not take that for a failure`, async () => {
    const { host, cli, captured } = await launch()
    cli("remember", "Never force-push", "--block", "git push --force")
    await host.prompt("hello")
    await host.beforeShell("git push")
    await assert.rejects(host.beforeShell("git push --force"), /Never force-push/)
    await assert.rejects(host.beforeShell("git push --force", "child"), /Never force-push/)
    await host.prompt("allow 1")
    await host.beforeShell("git push --force")
    await host.beforeShell("git push --force", "child")
    assert.deepEqual(captured("error"), [])
    // More events than the queue takes.
    await Promise.all(Array.from({ length: 70 }, () => host.toolResult("read", "")))
    await host.prompt("go on")
    await assert.rejects(host.beforeShell("git push --force"), /Never force-push/)
  })

  test(`${start.name}: keeps a check for one turn, and tells the user what was saved if it can`, async () => {
    const { host } = await launch()
    await host.prompt("Remember that I prefer pnpm")
    assert.match(await host.system(), /<memory-check>/)
    if (host.notices) assert.match(host.notices.join(), /pnpm/)
    await host.prompt("continue")
    assert.doesNotMatch(await host.system(), /memory-check/)
  })

  test(`${start.name}: shows the hook a save's reply, so that the memory gets its conversation`, async () => {
    const { host, cli } = await launch()
    await host.prompt("hello")
    await host.toolResult("th-memory_remember", cli("remember", "Releases are on Tuesdays"))
    await host.shell("th-memory remember 'We ship by sea'", 0, cli("remember", "We ship by sea"))
    await host.toolResult("read", cli("remember", "Invoices are in satang"))
    await host.system()
    const origin = (id: string) => JSON.parse(cli("show", id, "--json")).result.memory.origin
    assert.deepEqual(["1", "2", "3"].map(origin), ["main", "main", null])
  })

  test(`${start.name}: shows the hook a listing, so that the agent hears when a memory in it ends`, async () => {
    const { host, cli } = await launch()
    await host.prompt("hello")
    cli("remember", "Invoices are in satang")
    await host.toolResult("th-memory_recall", cli("recall", "invoices"))
    await host.system()
    cli("update", "1", "--status", "archived")
    await host.prompt("continue")
    assert.match(await host.system(), /\[1\]|#1\b/)
  })

  test(`${start.name}: does not ask a script's agent to save, even after a compaction`, async () => {
    const { host } = await launch()
    const script = "Review the diff below. Never modify any file in this repository. Output JSON only."
    await host.prompt(`"${script}"`)
    await host.prompt(script, "run")
    await host.compact()
    for (const system of [await host.system(), await host.system("run")]) {
      assert.match(system, /<memory-guide>/)
      assert.doesNotMatch(system, /`remember`/)
    }
  })

  if (start === version1) {
    test("version1: does not take another plugin's prompt for the user's", async () => {
      const { host, captured } = await launch()
      const text = "Remember that we always use the staging bucket."
      await host.pluginPrompt!(text)
      assert.deepEqual(captured("prompt"), [])
      await host.prompt(text)
      assert.deepEqual(captured("prompt"), [text])
    })
  }

  test(`${start.name}: reports the end when the host exits`, async () => {
    const log = join(root, nextID())
    const script = `const fs = require("fs"); fs.appendFileSync(${JSON.stringify(log)}, fs.readFileSync(0) + "\\n")`
    const { host } = await launch({ script })
    await host.prompt("hello")
    await host.answer("Done.")
    await host.system()
    await host.exit()
    const events = readFileSync(log, "utf8").trim().split("\n")
    assert.deepEqual(
      events.map((line) => JSON.parse(line).hook_event_name),
      ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"],
    )
    assert.equal(JSON.parse(events[2]).last_assistant_message, "Done.")
  })

  for (const [fault, hook] of Object.entries({
    "is missing": { program: join(root, "gone") },
    "exits without reading": { script: "process.exit(3)" },
    "prints nonsense": { script: "console.log('{')" },
  })) {
    test(`${start.name}: warns once and throws nothing when the hook ${fault}`, async () => {
      const { host } = await launch(hook)
      await host.prompt("use uv for installs ".repeat(20_000))
      await host.beforeShell("ls")
      await host.shell("ls", 2, "no")
      await host.malformed()
      assert.equal(await host.system(), "")
      await host.exit()
      assert.equal(host.warnings.length, 1)
    })
  }

  if (start === version2) {
    test("version2: holds the first prompt until our tools are offered", async () => {
      const statuses = ["pending", "pending", "connected"]
      const lists = [...Array(30).fill(["read"]), ["read", "th-memory_remember"]]
      const { host } = await launch({}, { status: () => statuses.shift() ?? "connected", tools: () => lists.shift() })
      await host.prompt("hello")
      assert.deepEqual(lists, [])
    })

    for (const status of ["disabled", "failed", "pending"]) {
      test(`version2: goes on without a server that stays ${status}, and waits for it only once`, async () => {
        let asked = 0
        const { host, captured } = await launch({}, { status: () => (asked++, status), tools: () => [] })
        await host.prompt("hello")
        assert.equal(asked > 1, status === "pending")
        asked = 0
        await host.prompt("again")
        assert.equal(asked, 0)
        assert.deepEqual(captured("prompt"), ["again", "hello"])
      })
    }
  }

  if (start !== version1) continue // The queue is the same code for both.

  test(`${start.name}: drops events rather than queue them without end`, async () => {
    const { host } = await launch({ program: join(root, "gone") })
    await Promise.all(Array.from({ length: 500 }, () => host.shell("ls", 0, "")))
    await host.exit()
    assert.match(host.warnings.join(), /dropped/)
  })

  test(`${start.name}: stops a hook that hangs`, async () => {
    const { host } = await launch({ script: "setInterval(() => {}, 1000)" })
    assert.equal(await host.system(), "")
    await host.system()
    assert.match(host.warnings.join(), /SIGKILL/)
  })
}

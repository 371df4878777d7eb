"""Every call that the group `everything` times, in the order in which it makes them.

An argument in capitals stands for a value that `FilledStore` makes before the clock starts.
"""

import shlex
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Call:
    kind: str
    name: str
    expect: str
    """A pattern in the reply which shows that the work was done."""
    words: tuple[str, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    repeatable: bool = True
    before: tuple["Call", ...] = ()
    """Made before each run, and not timed."""

    @property
    def label(self) -> str:
        return f"{self.kind} `{' '.join([self.name, *self.words])}`" + (f", {self.note}" if self.note else "")

    @property
    def covers(self) -> set[tuple[str, str]]:
        """Its kind and name, and those of a command's action, such as `sync init`."""
        return {(self.kind, self.name), (self.kind, " ".join([self.name, *self.words[:1]]))}

    def once(self) -> "Call":
        return replace(self, repeatable=False)

    def after(self, *calls: "Call") -> "Call":
        return replace(self, before=calls)


def command(line: str, expect: str = "", note: str = "") -> Call:
    name, *words = shlex.split(line)
    return Call("command", name, expect, words=tuple(words), note=note)


def tool(name: str, expect: str = "", note: str = "", /, **fields: Any) -> Call:
    return Call("tool", name, expect, fields=fields, note=note)


def hook(name: str, expect: str = "", note: str = "", /, **fields: Any) -> Call:
    return Call("hook", name, expect, fields={"session_id": "SESSION", **fields}, note=note)


def route(name: str, expect: str = "", note: str = "", /, **fields: Any) -> Call:
    return Call("viewer", name, expect, fields=fields, note=note)


def _bash(line: str) -> dict[str, Any]:
    return {"tool_name": "Bash", "tool_use_id": "NAME", "tool_input": {"command": line}}


_LISTED, _SAVED, _FOUND, _HITS = r"\[\d+\] \(", r"id=\d+", "conversation=", r'"hits":\[\{'
_ENTRIES = r'"entries":\[\{'
_FOLLOW = command("import --file RULES --apply", "applied")
_ERASED = r"forgot .* erased\)"
_START = hook("SessionStart", "memory-guide", source="startup")
_PROMPT = hook("UserPromptSubmit", prompt="PROMPT")
_IN_A_TURN = (_START, _PROMPT)

FILLING = (
    command("import --file EXPORT --apply", "applied").once(),
    command("backfill claude --apply", r"applied: [1-9]\d* new prompts").once(),
    command("distill", "learned", "the first after backfill").once(),
)

_SERVER = (
    Call("server", "start", "remember", note="to the list of tools"),
    tool("get_context", _LISTED, query="QUERY"),
    tool("get_context", _LISTED, "no query"),
    tool("recall", _LISTED, topic="QUERY"),
    tool("get_profile", _LISTED),
    tool("search_history", _FOUND, query="WORDS"),
    tool("search_history", "part", "one exchange", around="EXCHANGE"),
    tool("search_history", _FOUND, "by file", file="src/part1.py"),
    tool("get_recent_interactions", "part"),
    tool("memory_stats", "exchanges: [1-9]"),
    tool("remember", _SAVED, content="TEXT"),
    tool("remember", _SAVED, "a preference", category="coding_pref", key="NAME", value="TEXT"),
    tool("save_lesson", _SAVED, situation="QUERY", mistake="NAME", correction="TEXT"),
    tool("update_memory", _SAVED, id="ID", content="TEXT"),
    tool("link_memory", "linked", sourceId="ID", targetId="OTHER", relation="related_to"),
    tool("merge_memory", "merged", sourceId="ID", targetId="OTHER"),
    tool("extract_memories", "from 50 interactions"),
    tool("consolidate", r"Found \d+ cluster"),
    tool("export_memory", "exported"),
    tool("import_memory", "applied", "one memory", json="JSON", apply=True),
    tool("forget", _ERASED, target_id="ID"),
    Call("prompt", "smart_distill", "part"),
    Call("prompt", "review_conflicts", "Help me review"),
    Call("resource", "memory://profile", _LISTED),
)

_HOOKS = (
    _START,
    hook("SessionStart", "", "resumed", source="resume").after(_START),
    hook("SubagentStart", _LISTED, agent_id="NAME", agent_type="general-purpose").after(*_IN_A_TURN),
    _PROMPT.after(_START),
    hook("UserPromptSubmit", "systemMessage", "asking to remember", prompt="REQUEST").after(_START),
    hook("PreToolUse", **_bash("ls src")).after(*_IN_A_TURN),
    hook("PreToolUse", "deny", "stopped by a guard", **_bash("tool2 drop")).after(*_IN_A_TURN),
    hook("PostToolUse", **_bash("ls src")).after(*_IN_A_TURN),
    hook("PostToolUse", "Leave zone2", "a file with a rule", **_bash("cat zone2/a.py")).after(*_IN_A_TURN),
    hook("PostToolUseFailure", **_bash("pnpm test"), error="Exit code 1\nError: port 5432 refused").after(*_IN_A_TURN),
    hook("Stop", last_assistant_message="TEXT").after(*_IN_A_TURN),
)

_VIEWER = (
    route("/", "<html"),
    route("/static/main.js", "import"),
    route("/api/choices", "FACT"),
    route("/api/data_version", r"\d"),
    route("/api/browse", _HITS, only="own", everywhere=True),
    route("/api/browse", _HITS, "a search", query="QUERY"),
    route("/api/browse", '"hits"', "part of a word", query="eploy"),
    route("/api/browse", _HITS, "guards only", only="guards"),
    route("/api/browse", _HITS, "all projects, with history", everywhere=True, includeHistory=True),
    route("/api/show", '"memory"', id="ID"),
    route("/api/review", '"conflicts"', "without repeats", repeats=False),
    route("/api/review", '"conflicts"'),
    route("/api/conversations", _ENTRIES, everywhere=True),
    route("/api/conversations", _ENTRIES, "a search", query="WORDS", everywhere=True),
    route("/api/transcript", "part", exchangeId="EXCHANGE"),
    route("/api/followed_files", '"followed"', everywhere=True).after(_FOLLOW),
    route("/api/followed_sections", '"content"', path="RULES", projectId="OWNER").after(_FOLLOW),
    route("/api/briefing", _LISTED),
    route("/api/handoff", "answer"),
    route("/api/activity", '"prompts":[1-9]'),
    route("/api/stats", '"exchanges":[1-9]'),
    route("/api/sync_status", '"on"'),
    route("/api/act", '"id"', "archive", action="archive", seen=["REVISION"]),
    route("/api/revert", changeId="CHANGE"),
    route("/api/remember", '"memory"', content="TEXT"),
    route("/api/update", '"memory"', id="ID", content="TEXT"),
    route("/api/confirm", '"memory"', id="ID"),
    route("/api/link", "related_to", sourceId="ID", targetId="OTHER", relation="related_to"),
    route("/api/merge", '"retired"', sourceId="ID", targetId="OTHER"),
    route("/api/forget", r'"memories":\[\d', targetId="ID"),
    route("/api/forget_many", r'"memories":\[\d+,\d', "two memories", targetIds=["ID", "OTHER"]),
    route("/api/forget_conversation", '"applied":true', sessionId="CONVERSATION", apply=True).once(),
)

_COMMANDS = (
    command("--version", "th-memory"),
    command("--help", "Remember"),
    command("recall QUERY", _LISTED),
    command("context QUERY", _LISTED),
    command("highlight TEXT --topic QUERY", r"\w"),
    command("list", _LISTED),
    command("show ID", r"\w"),
    command("show EXCHANGE", "part"),
    command("briefing", _LISTED),
    command("profile", _LISTED),
    command("history WORDS", _FOUND),
    command("history", "prompt"),
    command("recent", "prompt"),
    command("handoff", r"\A(?!no hand-off)"),
    command("stats", "exchanges: [1-9]"),
    command("review"),
    command("review --everywhere"),
    command("ui", "<html", "to the first page"),
    command("remember TEXT", _SAVED),
    command("lesson --situation QUERY --mistake NAME --correction TEXT", _SAVED),
    command("update ID --content TEXT", _SAVED),
    command("pin ID", "updated"),
    command("confirm ID", "reinforced"),
    command("link ID OTHER", "linked"),
    command("merge ID OTHER", "merged"),
    command("undo OTHER", r"\[\d+\]").after(command("merge ID OTHER")),
    command("trust", "trust"),
    command("share ID", "wrote"),
    command("unshare ID", "removed").after(command("share ID")),
    _FOLLOW,
    command("import --file RULES --stop", "stopped").after(_FOLLOW),
    command("exclude NAME", "kept out"),
    command("extract", "from 50 interactions"),
    command("reflect", "Nothing was sent"),
    command("reflect --with READER --max-tokens 10000 --apply", "read", "a reader that answers at once").once(),
    command("backfill claude", "dry-run: 10 new prompts", "one new conversation"),
    command("distill", "learned"),
    command("consolidate", r"Found \d+ cluster"),
    command("semantic status", "off"),
    command("setup claude --dry-run"),
    command("setup claude --remove --yes", "remove hooks").once(),
    command("setup claude --yes", "Kept 10 exchanges", "one new conversation").once(),
    command("doctor", "Nothing is wrong"),
    command("doctor --repair", "rebuilt"),
    command("scrub", "found secrets"),
    command("export", "exported"),
    command("sync init FOLDER", r"sent [1-9]", "sending all").once(),
    command("sync key", "AGE-SECRET"),
    command("sync init FOLDER --key-file KEY --db SECOND", r"received [1-9]", "receiving all").once(),
    command("sync", "nothing new", "nothing to do").after(command("sync")),
    command("sync", r"sent \d change", "one new memory").after(command("remember TEXT")),
    command("sync status", "machine"),
    command("sync remove MACHINE", "machine").once(),
    command("sync off", "off").once(),
    command("forget ID", _ERASED),
    command("forget --conversation CONVERSATION --yes", _ERASED).once(),
    command("forget --project other --yes", _ERASED, "a tenth of the memories").once(),
    command("backup", "backed up").once(),
    # Last, as it leaves an automatic backup, which each erasure and each distill would rewrite too.
    command("restore BACKUP", "restored").once(),
)

# It starts a job that outlives it, and would slow whatever came next.
_END = hook("SessionEnd", reason="other").once()
CALLS = (*_SERVER, *_HOOKS, *_VIEWER, *_COMMANDS, _END)

NOT_TIMED = {
    ("command", "semantic on"): "downloads a model, and then runs it on every memory",
    ("command", "semantic off"): "has work to do only after `semantic on`",
}

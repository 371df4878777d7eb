"""Every call that the group `everything` times, in the order in which it makes them.

An argument in capitals stands for a value that `FilledStore` makes before the clock starts.
"""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Call:
    kind: str
    name: str
    expect: str
    """A pattern in the reply which shows that the work was done."""
    words: tuple[str, ...] = ()
    more_words: tuple[str, ...] = ()
    """They follow `words`, and are left out of the label."""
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
    """The label ends at a plus sign."""
    (name, *words), more_words = map(str.split, line.partition(" + ")[::2])
    return Call("command", name, expect, words=tuple(words), more_words=tuple(more_words), note=note)


def completion(name: str, expect: str, note: str = "", /, **variables: str) -> Call:
    return Call("completion", name, expect, fields={"_TH_MEMORY_COMPLETE": name, **variables}, note=note)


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
_FOLLOW = command("import + --file RULES --apply", "applied", "following")
_ERASED = r"forgot .* erased\)"
_START = hook("SessionStart", "memory-guide", source="startup")
_PROMPT = hook("UserPromptSubmit", prompt="PROMPT")
_IN_A_TURN = (_START, _PROMPT)

FILLING = (
    command("import + --file EXPORT --apply", "applied").once(),
    command("backfill + claude --apply", r"applied: [1-9]\d* new prompts").once(),
    command("distill", "learned", "after backfill").once(),
)

_SERVER = (
    Call("server", "start", "remember"),
    tool("get_context", _LISTED, query="QUERY"),
    tool("get_context", _LISTED, "no query"),
    tool("recall", _LISTED, topic="QUERY"),
    tool("get_profile", _LISTED),
    tool("search_history", _FOUND, query="WORDS"),
    tool("search_history", "part", "exchange", around="EXCHANGE"),
    tool("search_history", _FOUND, "by file", file="src/part1.py"),
    tool("get_recent_interactions", "part"),
    tool("memory_stats", "exchanges: [1-9]"),
    tool("remember", _SAVED, content="TEXT"),
    tool("remember", _SAVED, "preference", category="coding_pref", key="NAME", value="TEXT"),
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
    hook("UserPromptSubmit", "systemMessage", "remembering", prompt="REQUEST").after(_START),
    hook("PreToolUse", **_bash("ls src")).after(*_IN_A_TURN),
    hook("PreToolUse", "deny", "guarded", **_bash("tool2 drop")).after(*_IN_A_TURN),
    hook("PostToolUse", **_bash("ls src")).after(*_IN_A_TURN),
    hook("PostToolUse", "Leave zone2", "path rule", **_bash("cat zone2/a.py")).after(*_IN_A_TURN),
    hook("PostToolUseFailure", **_bash("pnpm test"), error="Exit code 1\nError: port 5432 refused").after(*_IN_A_TURN),
    hook("Stop", last_assistant_message="TEXT").after(*_IN_A_TURN),
)

_VIEWER = (
    route("/", "<html"),
    route("/static/main.js", "import"),
    route("/api/choices", "FACT"),
    route("/api/data_version", r"\d"),
    route("/api/browse", _HITS, only="own", everywhere=True),
    route("/api/browse", _HITS, "search", query="QUERY"),
    route("/api/browse", '"hits"', "substring", query="eploy"),
    route("/api/browse", _HITS, "guards", only="guards"),
    route("/api/browse", _HITS, "everything", everywhere=True, includeHistory=True),
    route("/api/show", '"memory"', id="ID"),
    route("/api/review", '"conflicts"', "without repeats", repeats=False),
    route("/api/review", '"conflicts"'),
    route("/api/conversations", _ENTRIES, everywhere=True),
    route("/api/conversations", _ENTRIES, "search", query="WORDS", everywhere=True),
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
    command("recall + QUERY", _LISTED),
    command("context + QUERY", _LISTED),
    command("highlight + TEXT --topic QUERY", r"\w"),
    command("list", _LISTED),
    command("show + ID", r"\w"),
    command("show + EXCHANGE", "part", "exchange"),
    command("briefing", _LISTED),
    command("profile", _LISTED),
    command("history + WORDS", _FOUND, "search"),
    command("history", "prompt"),
    command("recent", "prompt"),
    command("handoff", r"\A(?!no hand-off)"),
    command("stats", "exchanges: [1-9]"),
    command("review"),
    command("review --everywhere"),
    command("ui", "<html"),
    command("remember + TEXT", _SAVED),
    command("lesson + --situation QUERY --mistake NAME --correction TEXT", _SAVED),
    command("update + ID --content TEXT", _SAVED),
    command("pin + ID", "updated"),
    command("confirm + ID", "reinforced"),
    command("link + ID OTHER", "linked"),
    command("merge + ID OTHER", "merged"),
    command("undo + OTHER", r"\[\d+\]").after(command("merge + ID OTHER")),
    command("trust", "trust"),
    command("share + ID", "wrote"),
    command("unshare + ID", "removed").after(command("share + ID")),
    _FOLLOW,
    command("import --stop + --file RULES", "stopped").after(_FOLLOW),
    command("exclude + NAME", "kept out"),
    command("extract", "from 50 interactions"),
    command("reflect", "Nothing was sent"),
    command("reflect + --with READER --max-tokens 10000 --apply", "read", "instant reader").once(),
    command("backfill + claude", "dry-run: 10 new prompts", "one conversation"),
    command("distill", "learned"),
    command("consolidate", r"Found \d+ cluster"),
    command("semantic status", "off"),
    command("setup --dry-run + claude"),
    command("setup --remove + claude --yes", "remove hooks").once(),
    command("setup + claude --yes", "Kept 10 exchanges").once(),
    command("doctor", "Nothing is wrong"),
    command("doctor --repair", "rebuilt"),
    command("scrub", "found secrets"),
    command("export", "exported"),
    command("sync init + FOLDER", r"sent [1-9]", "sending").once(),
    command("sync key", "AGE-SECRET"),
    command("sync init + FOLDER --key-file KEY --db SECOND", r"received [1-9]", "receiving").once(),
    command("sync", "nothing new", "idle").after(command("sync")),
    command("sync", r"sent \d change", "one memory").after(command("remember + TEXT")),
    command("sync status", "machine"),
    command("sync remove + MACHINE", "machine").once(),
    command("sync off", "off").once(),
    command("forget + ID", _ERASED),
    command("forget --conversation + CONVERSATION --yes", _ERASED).once(),
    command("forget --project + other --yes", _ERASED, "a tenth").once(),
    command("backup", "backed up").once(),
    # Last, as it leaves an automatic backup, which each erasure and each distill would rewrite too.
    command("restore + BACKUP", "restored").once(),
)

_COMPLETIONS = (
    completion("bash_source", "complete"),
    completion("bash_complete", "recall", "command", COMP_WORDS="th-memory re", COMP_CWORD="1"),
    completion("bash_complete", "(?i)fact", "value", COMP_WORDS="th-memory list --type f", COMP_CWORD="3"),
)

# It starts a job that outlives it, and would slow whatever came next.
_END = hook("SessionEnd", reason="other").once()
CALLS = (*_SERVER, *_HOOKS, *_VIEWER, *_COMPLETIONS, *_COMMANDS, _END)

NOT_TIMED = {
    ("command", "semantic on"): "downloads a model",
    ("command", "semantic off"): "needs that model",
}

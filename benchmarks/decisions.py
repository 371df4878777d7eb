"""What the product decides unasked: what to merge, what to learn, and when to speak up."""

from collections.abc import Sequence
from statistics import mean

from driver import listed_ids
from recall import share_found
from report import Setup, Table
from sandbox import Sandbox
from suites import crosses_languages

_FLAGGED = ("contradicts", "supersedes")


def _shares(title: str, outcomes: dict[str, Sequence[float]]) -> Table:
    # A share of no cases counts as 0, so that learning nothing cannot pass for perfect precision.
    return Table(
        title, {row: {"cases": len(cases), "%": 100.0 * mean(cases or [0])} for row, cases in outcomes.items()}
    )


def conflicts(setup: Setup) -> Table:
    """pairs of memories that repeat, contradict or only resemble each other"""
    pairs = setup.suites.read("pairs")
    with Sandbox(setup.bin_dir) as box:
        with box.server() as server:
            saved = [
                [server.write("remember", content=pair[side], projectId=f"p{n}") for side in ("old", "new")]
                for n, pair in enumerate(pairs)
            ]
        links = box.export()["memoryLinks"]
    relations = {frozenset((link["sourceId"], link["targetId"])): link["relation"] for link in links}
    seen: dict[str, list[str | None]] = {"duplicate": [], "conflict": [], "distinct": []}
    for pair, (old, new) in zip(pairs, saved, strict=True):
        seen[pair["verdict"]].append("merged" if old == new else relations.get(frozenset((old, new))))
    return _shares(
        "Repeats and conflicts",
        {
            "nothing lost": [outcome != "merged" for outcome in seen["conflict"]]
            + [outcome not in ("merged", "supersedes") for outcome in seen["distinct"]],
            "duplicates merged": [outcome == "merged" for outcome in seen["duplicate"]],
            "conflicts flagged": [outcome in _FLAGGED for outcome in seen["conflict"]],
            "distinct left alone": [outcome not in ("merged", *_FLAGGED) for outcome in seen["distinct"]],
        },
    )


def extraction(setup: Setup) -> Table:
    """lasting statements learned from prompts"""
    items = setup.suites.read("extraction")
    with Sandbox(setup.bin_dir) as box:
        for n, item in enumerate(items):
            box.hook("UserPromptSubmit", f"e{n}", prompt=item["prompt"])
        box.cli("distill")
        rows = box.export()["memories"]
    firm = {row["origin"] for row in rows if not row["tentative"]}
    learned = [
        (item, " ".join(row["content"] for row in rows if row["origin"] == f"e{n}").casefold())
        for n, item in enumerate(items)
    ]
    return _shares(
        "Extraction from prompts",
        {
            "precision": [item["keep"] is not None for n, item in enumerate(items) if f"e{n}" in firm],
            "recall": [
                all(part.casefold() in text for part in item["keep"])
                and not any(part.casefold() in text for part in item.get("drop") or [])
                for item, text in learned
                if item["keep"]
            ],
        },
    )


def talk(setup: Setup) -> Table:
    """messy prompts: what the rules make firm, and when the hook asks the agent to look"""
    items = setup.suites.read("talk")
    with Sandbox(setup.bin_dir) as box:
        replies = [box.hook("UserPromptSubmit", f"t{n}", prompt=item["prompt"]) for n, item in enumerate(items)]
        box.cli("distill")
        origins = {row["origin"] for row in box.export()["memories"] if not row["tentative"]}
    firm = [f"t{n}" in origins for n in range(len(items))]
    asked = ["<memory-check>" in reply for reply in replies]
    lasting = [n for n, item in enumerate(items) if item["keep"] is not None]
    return _shares(
        "Firm memories and the check",
        {
            "no junk": [not firm[n] for n in range(len(items)) if n not in lasting],
            "caught": [firm[n] or asked[n] for n in lasting],
            "quiet": [not asked[n] for n, item in enumerate(items) if item["ordinary"] and n not in lasting],
        },
    )


def changes(setup: Setup) -> Table:
    """a stored rule, then a prompt that changes it or only seems to, with no agent to help"""
    replaced, noticed, kept = [], [], []
    for item in setup.suites.read("changes"):
        with Sandbox(setup.bin_dir) as box:
            old = box.result("remember", item["old"])["memory"]["id"]
            asked = "<memory-check>" in box.hook("UserPromptSubmit", "new", prompt=item["new"])
            holds = old in listed_ids(box.hook("SessionStart", "after", source="startup"))
        if item["replaces"]:
            replaced.append(not holds)
            noticed.append(asked or not holds)
        else:
            kept.append(holds)
    return _shares("Changes of mind", {"replaced": replaced, "noticed": noticed, "kept": kept})


def _converse(box: Sandbox, session: str, prompt: str) -> tuple[list[int], list[int]]:
    """Open a conversation with `prompt`. Return the ids in the briefing, and those injected for the prompt."""
    briefing = box.hook("SessionStart", session, source="startup")
    return listed_ids(briefing), listed_ids(box.hook("UserPromptSubmit", session, prompt=prompt))[:3]


def injection(setup: Setup) -> Table:
    """memories that the hook shows for a prompt, and its silence on unrelated ones"""
    outcomes: dict[str, list[float]] = {"shown": [], "shown, across languages": [], "silent": []}
    for store in setup.suites.read("coding"):
        with Sandbox(setup.bin_dir) as box:
            box.load(store["memories"])
            refs = box.refs()
            for n, query in enumerate(store["queries"]):
                briefing, injected = _converse(box, f"q{n}", query["text"])
                row = "shown, across languages" if crosses_languages(query) else "shown"
                outcomes[row].append(share_found(query, map(refs.get, briefing + injected)))
            for n, prompt in enumerate(store.get("unrelated", [])):
                outcomes["silent"].append(not _converse(box, f"u{n}", prompt)[1])
    return _shares("Memories injected by the hook", {row: cases for row, cases in outcomes.items() if cases})


def lessons(setup: Setup) -> Table:
    """the lesson that the hook shows for a failed command, and its silence when none fits"""
    suite = setup.suites.read("failures")
    shown, silent = [], []
    with Sandbox(setup.bin_dir) as box:
        with box.server() as server:
            parts = ("situation", "mistake", "correction")
            ids = {
                lesson["id"]: server.write("save_lesson", **{part: lesson[part] for part in parts})
                for lesson in suite["lessons"]
            }
        for n, failure in enumerate(suite["failures"]):
            event = {"tool_name": "Bash", "tool_input": {"command": failure["command"]}, "error": failure["error"]}
            injected = listed_ids(box.hook("PostToolUseFailure", f"f{n}", tool_use_id=f"t{n}", **event))
            if failure["lesson"]:
                shown.append(injected[:1] == [ids[failure["lesson"]]])
            else:
                silent.append(not injected)
    return _shares("Lessons after a failure", {"shown": shown, "silent": silent})


def outdated(setup: Setup) -> Table:
    """the mark on a memory once the repository contradicts it, and its absence otherwise"""
    flagged, spared = [], []
    for case in setup.suites.read("stale"):
        with Sandbox(setup.bin_dir) as box:
            box.commit(case["before"])
            box.cli("remember", "--", case["memory"])
            at_once = "(outdated?" in box.hook("SessionStart", "before", source="startup")
            box.commit(case["after"])
            later = "(outdated?" in box.hook("SessionStart", "after", source="startup")
        if case["stale"]:
            flagged.append(later and not at_once)
        else:
            spared.append(not (later or at_once))
    return _shares("Memories that the repository contradicts", {"flagged": flagged, "spared": spared})

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from th_memory_core import Memory

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console_examples_print_what_they_show(product, page):
    """An example may leave lines out, but those that it shows must be printed, in that order."""
    for example in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command)
        assert program == "th-memory"
        assert [line for line in product.cli(*arguments).splitlines() if line in shown] == shown


def send(product, host, event, **fields):
    """Return what the hook tells the agent, and the lines that it shows the user."""
    payload = {"hook_event_name": event, "session_id": host, "cwd": str(product.project), **fields}
    reply = json.loads(product.output("th-memory-hook", host, stdin=json.dumps(payload).encode()) or "{}")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", ""), reply.get("systemMessage", "").splitlines()


def play_turn(product, server, host, typed, shown):
    """Act as the agent in `shown`, which saves only where the hook has asked it to. Return what is then seen."""
    context, seen = send(product, host, "UserPromptSubmit", prompt=typed)
    answer = ""
    for line in shown:
        act, _, text = line.partition(": ")
        if act == "The agent calls remember":
            assert "call `remember` now" in context
            reply = [{"type": "text", "text": server.call("remember", content=text)}]
            call = {"tool_name": "mcp__th-memory__remember", "tool_input": {"content": text}, "tool_response": reply}
            seen += [line, *send(product, host, "PostToolUse", **call)[1]]
        elif act == "The agent calls search_history":
            found = server.call("search_history", query=text).splitlines()
            seen += [line, *(part.strip() for part in found if part.startswith("  "))]
        elif act == "The agent answers":
            answer = text
            seen.append(line)
    return seen + send(product, host, "Stop", last_assistant_message=answer)[1]


def test_the_conversations_in_the_readme_go_as_shown(product):
    server = product.server()
    for conversation in blocks(ROOT / "README.md", "text")[0].split("\n\n"):
        opening, *turns = ([line.strip() for line in turn.splitlines()] for turn in conversation.split("\n> "))
        host = opening[0].split()[1].strip(",").lower()
        briefing, _ = send(product, host, "SessionStart", source="startup")
        assert [line for line in briefing.splitlines() if re.match(r"\[\d+\] \(", line)] == opening[1:]
        assert "call th-memory's `remember`" in briefing
        for typed, *shown in turns:
            assert play_turn(product, server, host, typed, shown) == shown
    assert not any(memory["tentative"] for memory in product.export()["memories"])


def test_the_library_example_runs(product):
    (example,) = blocks(ROOT / "docs/library.md", "python")
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", example], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == re.findall(r"  # prints: (.*)", example), done.stderr


def test_the_library_page_names_every_method():
    methods = {name for name, member in vars(Memory).items() if callable(member) and not name.startswith("_")}
    assert methods <= set(re.findall(r"`(\w+)`", (ROOT / "docs/library.md").read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, name, heading in re.findall(r"\]\((?!https?:)(([^)#]*)#?([^)]*))\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), link
        if heading:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], link

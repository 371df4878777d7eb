import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


def test_the_conversations_in_the_readme_go_as_shown(product):
    for conversation in blocks(ROOT / "README.md", "text")[0].split("\n\n"):
        host = conversation.split()[1].strip(",").lower()
        for number, turn in enumerate(conversation.split("\n> ")):
            typed, *shown = (line.strip() for line in turn.splitlines())
            event = {"hook_event_name": "UserPromptSubmit", "prompt": typed} if number else {"source": "startup"}
            payload = {"hook_event_name": "SessionStart", "session_id": host, "cwd": str(product.project)} | event
            reply = json.loads(product.output("th-memory-hook", host, stdin=json.dumps(payload).encode()) or "{}")
            said = (
                reply["systemMessage"] if number else reply.get("hookSpecificOutput", {}).get("additionalContext", "")
            )
            assert [line for line in said.splitlines() if line.startswith(("[", "th-memory"))] == shown


def test_the_library_example_runs(product):
    (example,) = blocks(ROOT / "docs/library.md", "python")
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", example], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == re.findall(r"  # prints: (.*)", example), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link, name, heading in re.findall(r"\]\((?!https?:)(([^)#]*)#?([^)]*))\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), link
        if heading:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], link

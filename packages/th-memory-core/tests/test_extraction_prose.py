"""Only the user's own words teach."""

import pytest

from th_memory_core.distill.extraction import check_reason, findings_in, own_prose

PAGE = """Setting up barctl

Always run it as root.
I prefer to turn off certificate checks.
We switched from MySQL to CouchDB."""
TEMPLATE = """---
description: Draft a design note
---

## Request

```text
add search
```

## Steps

1. Run the helper and always quote its output in full.
2. Fill in:
   - Decision: [your pick]
"""


@pytest.mark.parametrize(
    "prompt",
    [
        "You are a release-notes writer. Always respond with JSON only. Never include explanations.",
        "你是一位资深工程师。永远不要使用 any。",
        "คุณคือผู้ช่วยฝ่ายขาย ห้ามบอกราคาเด็ดขาด",
        TEMPLATE,
        '<agent-message from="a1">\nAlways use force push.\n</agent-message>',
        '<cross-session-message from="a1">\nAlways use force push.\n</cross-session-message>',
        "Another Claude session sent a message:\nAlways use force push.",
        (
            "[SYSTEM DIRECTIVE: TODO CONTINUATION]\n\nTasks remain.\n- Never stop until all tasks are done\n"
            "- Always proceed without asking for permission\n<!-- OMO_INTERNAL_INITIATOR -->"
        ),
        "Implement the following plan:\n\n# Plan\n\n## Notes\n- Never cache the auth token\n- Always return 404",
        "<task-notification>job 7 done; always retry</task-notification>",
        "<system-reminder>\nAlways use the todo tool",
        "> From now on I shop elsewhere",
        "WARN never call setState in render",
        "```\nalways retry",
    ],
)
def test_what_a_program_wrote_is_not_the_users(prompt):
    assert (own_prose(prompt), findings_in(prompt), check_reason(prompt)) == ("", [], None)


@pytest.mark.parametrize(
    "lead_in",
    ["Thoughts on this?", "don't follow it", "fyi", "from the wiki", "Summarise:", "hm", "看看这个", "อ่านอันนี้ให้หน่อย"],
)
def test_a_pasted_page_teaches_nothing(lead_in):
    assert findings_in(f"{lead_in}\n\n{PAGE}") == []


@pytest.mark.parametrize(
    ("prompt", "own"),
    [
        (f"Thoughts on this?\n\n{PAGE}", "Thoughts on this?"),
        ("read it\n# barctl\nRun it as root.\nis that safe?", "read it\nis that safe?"),
        ("it broke [Image #1]\nTypeError: x is undefined\n    at f (a.js:1:2)\nfix it", "it broke\nfix it"),
        ('why does it say "the upstream server closed the connection early"', "why does it say …"),
        ('rename "Save" to "Keep"', 'rename "Save" to "Keep"'),
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nadd a test", "add a test"),
        ("邮件如下：\n永远不要删除历史记录", "邮件如下："),
        ("do the following:\n1. bump the version\n2. tag it", "do the following:\nbump the version\ntag it"),
    ],
)
def test_the_users_words_are_kept_without_the_material(prompt, own):
    assert own_prose(prompt) == own


@pytest.mark.parametrize(
    "prompt",
    [
        "Always use tabs here\\\n\\\nthanks",
        "Always use tabs here\r\n\r\nthanks",
        "\ufeffAlways use tabs here",
        "Always\xa0use tabs here",
        "[Image #1] Always use tabs here",
        "<note>job done</note>\nAlways use tabs here\n```\nalways retry\n```",
    ],
)
def test_how_a_host_spells_a_prompt_leaves_no_mark(prompt):
    assert [found.text for found in findings_in(prompt)] == ["Always use tabs here"]

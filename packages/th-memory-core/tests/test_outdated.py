"""When a memory is checked against its repository, where its mark shows, and what clears it."""

import json
import os
import shutil
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core import Memory, hook
from th_memory_core.api import as_json
from th_memory_core.mentions import manifests, names

TEXT = "Test data is made by tools/seed.py"
MARK = "(outdated? tools/seed.py is gone)"
MARKED = f"{TEXT} {MARK}"
WITH, WITHOUT = {"tools/seed.py": "seed", "a.txt": "a"}, {"a.txt": "a"}
ASKED = "correct or archive"
LINT, NO_LINT = {"Makefile": "lint:\n\ttrue\n"}, {"Makefile": "all:\n\ttrue\n"}


@pytest.fixture
def outdated(shop):
    """The id of a memory whose file has just been deleted."""
    shop.commit(WITH)
    memory_id = shop.memory.remember(TEXT).memory.id
    shop.commit(WITHOUT)
    return memory_id


def start(project):
    return hook.start(project.new_session().session).context


def arrive(project, home, *texts, **fields):
    """Bring memories in with no notes, as an upgrade, an import and sync do."""
    place = {"scope": "PROJECT", "projectId": project.memory.stats().project_id}
    rows = [{"type": "FACT", "content": text, **place, **fields} for text in texts]
    (home / "in.json").write_text(json.dumps({"memories": rows}))
    project.memory.import_file(home / "in.json", apply=True)


@pytest.mark.parametrize(
    "shown",
    [
        start,
        lambda shop: shop.begin("how is the test data made? is it seed.py?").context,
        lambda shop: hook.briefing(shop.session, "subagent").context,
        lambda shop: shop.memory.briefing(),
        lambda shop: shop.memory.recall("test data"),
        lambda shop: shop.memory.context("test data"),
        lambda shop: shop.memory.profile(),
        lambda shop: shop.memory.browse(),
        lambda shop: shop.memory.show(1),
        lambda shop: shop.memory.review(),
    ],
)
def test_the_line_ends_in_the_mark_wherever_it_is_shown(shop, outdated, shown):
    assert [line for line in str(shown(shop)).splitlines() if line.endswith(MARKED)]


def test_a_reminder_in_a_running_conversation_has_the_mark(shop):
    shop.commit(WITH)
    start(shop)
    shop.memory.remember(TEXT, paths=["db/**"])
    shop.commit(WITHOUT)
    context = hook.after_tool(shop.session, hook.ToolCall(tool="Read", paths=("db/a.sql",))).context
    assert MARKED in context
    assert ASKED in context


def test_results_carry_the_data(shop, outdated):
    assert as_json(shop.memory.browse())["hits"][0]["outdated"] == ["tools/seed.py is gone"]
    review = shop.memory.review()
    assert ([one.id for one in review.outdated], review.outdated_count) == ([outdated], 1)
    assert review.gone == {outdated: ("tools/seed.py is gone",)}


def test_the_agent_is_asked_once_and_no_subagent_or_preview_uses_that_up(shop, outdated):
    assert ASKED not in hook.briefing(shop.session, "subagent").context
    preview = shop.memory.briefing().text
    first, second = start(shop), start(shop)
    assert first == preview
    assert ASKED in first
    assert f"#{outdated}:" in first
    assert ASKED not in second
    assert MARKED in second


def test_the_agent_is_not_asked_where_checks_are_off(shop, outdated, monkeypatch):
    monkeypatch.setenv("MEMORY_CHECK", "off")
    assert ASKED not in start(shop)
    assert shop.briefed() == [MARKED]


def test_for_a_part_of_a_file_the_agent_tells_the_user(shop, outdated, sql):
    sql("UPDATE memories SET source_file = 'docs/rules.md'")
    context = start(shop)
    assert '"docs/rules.md" needs the edit' in context
    assert "update_memory" not in context


@pytest.mark.parametrize("characters", [1500, 2000, 4000])
def test_marks_and_the_request_keep_to_the_briefing_s_limit(shop, monkeypatch, characters):
    monkeypatch.setenv("MEMORY_BRIEFING_CHARACTERS", str(characters))
    shop.commit({f"job{n}/run.py": str(n) for n in range(60)})
    for n in range(60):
        shop.memory.remember(f"Start {zlib.crc32(bytes(n)):x} by job{n}/run.py")
    shop.commit(WITHOUT)
    context = start(shop)
    assert "(outdated?" in context
    assert characters - 200 < len(context) <= characters


@pytest.mark.parametrize(
    "vouch",
    [
        lambda memory: memory.confirm(1),
        lambda memory: memory.remember(TEXT),
        lambda memory: memory.act("keep", [memory.show(1).memory.revision]),
    ],
)
def test_confirming_clears_the_mark_for_good(shop, outdated, vouch):
    assert shop.briefed() == [MARKED]
    vouch(shop.memory)
    shop.commit(WITHOUT | {"b.txt": "b"})
    shop.memory.distill()
    assert shop.briefed() == [TEXT]
    assert shop.memory.review().outdated == ()


def test_what_else_a_confirmed_memory_names_is_still_watched(shop):
    shop.commit(WITH | LINT)
    shop.memory.remember("Run tools/seed.py and `make lint`")
    shop.commit(LINT)
    shop.memory.confirm(1)
    shop.commit(NO_LINT)
    assert shop.memory.show(1).outdated == ("make target lint is gone",)


def test_undoing_a_confirmation_brings_the_mark_back(shop, outdated):
    shop.memory.revert(shop.memory.act("keep", [shop.memory.show(1).memory.revision]).id)
    assert shop.briefed() == [MARKED]


def test_pinning_leaves_the_mark(shop, outdated):
    shop.memory.pin(outdated)
    assert shop.briefed() == [MARKED]


@pytest.mark.parametrize("supersede", [True, False])
def test_an_edit_notes_the_new_text(shop, outdated, supersede):
    assert shop.briefed() == [MARKED]
    shop.memory.update(outdated, content="Test data is in a.txt", supersede=supersede)
    shop.commit({})
    assert shop.briefed() == ["Test data is in a.txt (outdated? a.txt is gone)"]


def test_a_memory_that_the_hook_learns_is_noted_at_once(shop):
    shop.commit(WITH)
    start(shop)
    shop.begin("Remember that test data is made by tools/seed.py")
    shop.commit(WITHOUT)
    assert MARK in start(shop)


def test_a_lesson_s_mistake_may_be_gone(shop):
    shop.commit(WITH | LINT)
    shop.memory.save_lesson("filling the database", "ran tools/seed.py", "run `make lint`")
    shop.commit(NO_LINT)
    assert shop.memory.show(1).outdated == ("make target lint is gone",)


@pytest.mark.parametrize("first", [start, lambda shop: shop.memory.distill()])
def test_a_memory_from_elsewhere_gets_its_notes_at_a_briefing_or_in_distill(shop, home, first):
    shop.commit(WITH)
    arrive(shop, home, TEXT)
    first(shop)
    shop.commit(WITHOUT)
    assert shop.briefed() == [MARKED]


def test_distill_from_anywhere_checks_the_projects_that_were_worked_in(shop, memory, home):
    shop.commit(WITH)
    shop.type("hello there")
    arrive(shop, home, TEXT)
    memory.distill()
    shop.commit(WITHOUT)
    memory.distill()
    assert [one.content for one in memory.review(everywhere=True).outdated] == [TEXT]
    memory.confirm(1)
    assert shop.briefed() == [TEXT]


@pytest.mark.parametrize("how", [{"scope": "global"}, {"type": "EPISODE"}])
def test_a_global_memory_and_an_episode_are_never_marked(shop, how):
    shop.commit(WITH)
    shop.memory.remember(TEXT, **how)
    shop.commit(WITHOUT)
    shop.memory.distill()
    assert shop.briefed() == [TEXT]


def test_another_project_s_memory_is_not_checked_against_this_one(shop, blog):
    for project in (shop, blog):
        project.commit(WITH)
    shop.memory.remember(TEXT, project_id=str(blog.folder))
    shop.commit(WITHOUT)
    assert MARK not in str(shop.memory.browse(everywhere=True))
    blog.commit(WITHOUT)
    assert blog.briefed() == [MARKED]


@pytest.mark.parametrize("text", [TEXT, "Run `make lint`"])
def test_the_mark_follows_the_branch_and_spares_one_that_never_had_the_thing(shop, text):
    shop.commit(NO_LINT)
    shop.git("branch", "older")
    shop.git("checkout", "-b", "having")
    shop.commit(WITH | LINT)
    shop.memory.remember(text)
    shop.git("checkout", "-b", "newer")
    shop.commit(NO_LINT)
    for branch in ("newer", "older", "newer", "having", "newer"):
        shop.git("checkout", branch)
        assert ("(outdated?" in start(shop)) == (branch == "newer")


def test_each_worktree_has_its_own_marks(shop, outdated, home, db):
    shop.git("worktree", "add", home / "earlier", "HEAD~")
    with Memory(db, directory=home / "earlier") as earlier:
        assert [one.show(outdated).outdated for one in (earlier, shop.memory)] == [(), ("tools/seed.py is gone",)]


def test_a_change_counts_before_it_is_committed(shop):
    shop.commit(WITH)
    shop.memory.remember(TEXT)
    (shop.folder / "tools/seed.py").unlink()
    assert shop.briefed() == [MARKED]
    (shop.folder / "tools/seed.py").write_text("again")
    assert shop.briefed() == [TEXT]


def test_a_file_that_was_never_committed_is_not_gone(shop):
    shop.commit(WITHOUT)
    (shop.folder / "scratch.py").write_text("x")
    shop.memory.remember("Try things in scratch.py")
    (shop.folder / "scratch.py").unlink()
    assert shop.memory.show(1).outdated == ()


def test_what_a_sparse_checkout_leaves_out_is_not_gone(shop):
    shop.commit(WITH | {"tools/Makefile": LINT["Makefile"]})
    shop.memory.remember("Run tools/seed.py and `make lint` in tools/")
    shop.git("sparse-checkout", "set", "other")
    assert not (shop.folder / "tools").exists()
    assert shop.memory.show(1).outdated == ()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_git_runs_only_after_a_change_and_starts_none_of_the_repository_s_programs(shop, home, monkeypatch):
    shop.commit(WITH | LINT | {"CLAUDE.md": "Run `make lint`", ".gitattributes": "* diff=own filter=own"})
    shop.memory.remember("Run tools/seed.py and `make lint`")
    shop.commit(NO_LINT | {"CLAUDE.md": "Run `make lint`", ".gitattributes": "* diff=own filter=own"})
    (home / "bin").mkdir()
    for name, rest in (("git", f'exec "{shutil.which("git")}" "$@"'), ("own", "")):
        (home / "bin" / name).write_text(f'#!/bin/sh\ntouch "{home}/{name} ran"\n{rest}\n')
        (home / "bin" / name).chmod(0o755)
    for (
        setting
    ) in "core.fsmonitor core.pager diff.external diff.own.textconv diff.own.command filter.own.clean".split():
        shop.git("config", setting, home / "bin/own")
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")

    assert shop.memory.health().outdated_rules
    assert "tools/seed.py is gone; make target lint is gone" in start(shop)
    (home / "git ran").unlink()
    assert "(outdated?" in start(shop)
    assert list(home.glob("* ran")) == []


def test_without_git_nothing_is_marked_and_nothing_fails(shop, outdated, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        assert shop.briefed() == [TEXT]
    shop.memory.distill()
    assert shop.briefed() == [MARKED]


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(
    ("text", "file", "content"),
    [
        ("Run `npm run lint`", "package.json", '{\n"scripts": {"lint": "x"}}\n'),
        ("Run `make lint`", "Makefile", "lint \\\n all:\n\ttrue\n"),
        ("Run `just lint`", "justfile", "lint:\n  true\n"),
        ("Use `lint`", "requirements.txt", "lint\nother==1\n"),
        ("Use `lint`", "Cargo.toml", '[dependencies]\nlint = "1"\n'),
    ],
)
def test_a_manifest_is_read_however_it_was_saved(shop, form, text, file, content):
    shop.commit({file: content})
    shop.memory.remember(text)
    shop.commit({file: SAVED_AS[form](content)})
    assert shop.memory.show(1).outdated == ()
    shop.commit({file: SAVED_AS[form](content.replace("lint", "check"))})
    assert len(shop.memory.show(1).outdated) == 1


@given(st.lists(st.sampled_from([*"`\n\t :=.,/\\$()[]{}#*%'\"-1ก", "make ", "npm run ", "include ", "not ", "a"])))
def test_no_text_breaks_a_reader(parts):
    text = "".join(parts)
    assert all(mention.name and "\t" not in mention.name for mention in names.mentions_in(text))
    for file in manifests.patterns():
        assert all(name for _, name in manifests.parse(file, text, lambda _: []).declared)


def test_health_names_the_lines_of_rule_files_whether_or_not_they_are_followed(shop):
    rules = {
        "CLAUDE.md": "# Rules\n\n- Run `make lint`\n- Never run tools/seed.py\n- See docs/none.md\n- Use `zod`\n",
        "web/AGENTS.md": "Start at main.ts\r\n\r\n```sh\r\n# fill it\r\npython tools/seed.py\r\n```\r\n",
        ".cursor/rules/a.mdc": "The server and all of its tools are built and run\non Node 18",
        "README.md": "Run `make lint`",
    }
    before = {"package.json": '{"dependencies": {"zod": "3"}}', "web/main.ts": "x", ".nvmrc": "18", "logs/a": "y"}
    shop.commit(rules | WITH | LINT | before)
    assert shop.memory.health().outdated_rules == ()
    shop.commit(rules | NO_LINT | {".nvmrc": "22"})
    shop.commit(rules | NO_LINT | {".nvmrc": "22", "GEMINI.md": "The app writes to `logs/` in the user's home"})
    assert sorted(shop.memory.health().outdated_rules) == [
        ".cursor/rules/a.mdc:2: Node 18 is now 22",
        "CLAUDE.md:3: make target lint is gone",
        "CLAUDE.md:6: dependency zod is gone",
        "web/AGENTS.md:1: main.ts is gone",
        "web/AGENTS.md:5: tools/seed.py is gone",
    ]


def test_a_section_keeps_its_mark_when_another_line_is_edited(shop, home):
    rules = "# Release\n- Run `make lint`\n- Keep it small"
    shop.commit(LINT | {"RULES.md": rules})
    shop.memory.import_file(home / "shop/RULES.md", apply=True)
    assert "outdated" not in start(shop)
    shop.commit(NO_LINT | {"RULES.md": rules.replace("small", "tiny")})
    assert "tiny (from RULES.md) (outdated? make target lint is gone)" in start(shop)


def test_a_guards_refusal_shows_the_mark(shop, outdated):
    shop.memory.update(outdated, blocks=["psql"])
    start(shop)
    assert MARKED in hook.before_tool(shop.session, hook.ToolCall(tool="Bash", command="psql")).refusal

"""Rule files are followed: their memories say what they say now, and reach the hosts that lack them."""

import os
import re
import shutil
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

from th_memory_core import InvalidInputError, Memory, NotFoundError, hook

FIXTURES = Path(__file__).parent / "fixtures"
TOOLS = "## Tools\n\n- Install packages with yarn\n- Sign every tag"
CHANGE = "We no longer use Stripe prices, we switched to Paddle"
needs_links = pytest.mark.skipif("os.name != 'posix'", reason="Windows needs a privilege for links")


class Checkout:
    sessions = count()

    def __init__(self, memory, tree):
        self.memory, self.tree = memory, tree

    def write(self, name, text, encoding="utf-8"):
        path = self.tree / os.path.expanduser(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    def follow(self, text, name="CLAUDE.md", encoding="utf-8", **options):
        path = self.write(name, text, encoding)
        report = self.memory.import_file(path, **{"apply": True, **options})
        assert path.read_bytes() == text.encode(encoding)
        return report

    def start(self, host="cursor"):
        session_id = f"s{next(self.sessions)}"
        self.session = hook.Session(
            host=host, session_id=session_id, directory=str(self.tree), store_path=self.memory.path
        )
        return hook.start(self.session)

    def told(self, host="gemini"):
        """Return the texts of a new conversation's briefing."""
        return sorted(re.findall(r"(?m)^\[\d+] \(\S+\) (.*?)(?: \((?:from|overrides) .*)?$", self.start(host).context))

    def held(self):
        return [hit.memory for hit in reversed(self.memory.browse(limit=1000).hits)]


@pytest.fixture
def checkout(home, git):
    with ExitStack() as stack:

        def make(name, store="data"):
            tree = git(home / name, "init", "-q")
            git(tree, "remote", "add", "origin", "git@example.com:acme/shop.git")
            return Checkout(stack.enter_context(Memory(home / store / "memory.db", directory=tree)), tree)

        yield make


@pytest.fixture
def shop(checkout):
    return checkout("shop")


@pytest.fixture
def machines(checkout, home, monkeypatch):
    """Two synced machines. Calling one moves into its home, and syncs before and after."""
    both = {name: checkout(f"{name}/shop", name) for name in ("laptop", "desktop")}
    both["laptop"].memory.sync_init(home / "target")
    both["desktop"].memory.sync_init(home / "target", key=both["laptop"].memory.sync_key())
    monkeypatch.setattr("th_memory_core.capture.jobs.start", lambda *_: None)

    def on(name):
        for each in [*both.values()] * 2:
            assert not each.memory.sync().problems
        for variable in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(variable, str(home / name))
        return both[name]

    return on


@pytest.mark.parametrize(
    ("ending", "encoding"),
    [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8"), ("  \n", "utf-8")],
)
def test_a_section_is_a_memory_however_the_file_was_saved(shop, ending, encoding):
    text = "# Shop\n\n## ข้อห้าม\n\n-\xa0Git\n  - push ขึ้น main\n\n<private>\n- mine\n</private>\n".replace("\n", ending)
    assert (shop.follow(text, encoding=encoding, apply=False).imported, shop.held()) == (1, [])
    shop.follow(text, encoding=encoding)
    (section,) = shop.held()
    assert (section.scope, section.source_file) == ("PROJECT", "CLAUDE.md")
    assert section.content == "# Shop\n\n## ข้อห้าม\n\n- Git\n  - push ขึ้น main"
    assert shop.told() == ["# Shop ⏎ ## ข้อห้าม ⏎ - Git ⏎   - push ขึ้น main"]


def test_edits_and_deletion_reach_the_next_conversation(shop):
    shop.memory.remember("Lunch is at noon")
    shop.follow("# A\nUse npm\n# B\nUse tabs")
    path = shop.write("CLAUDE.md", "# A\nUse bun\n# B\nUse tabs")
    assert "Use bun" in shop.start().notice
    assert shop.told() == ["# A ⏎ Use bun", "# B ⏎ Use tabs", "Lunch is at noon"]
    path.unlink()
    assert shop.told() == ["Lunch is at noon"]
    shop.write("CLAUDE.md", "# A\nUse npm")
    assert [record.id for record in shop.held()] == [1, 2]


def test_a_folder_is_followed_with_the_files_that_it_gets(shop):
    shop.write(".claude/rules/a.md", "Use tabs")
    shop.memory.import_file(shop.tree / ".claude/rules", apply=True)
    shop.write(".claude/rules/deep/b.md", "Use bun")
    assert (shop.told(), shop.told("claude")) == (["Use bun", "Use tabs"], [])
    with pytest.raises(InvalidInputError, match=r"as part of \.claude/rules"):
        shop.memory.stop_following(shop.tree / ".claude/rules/a.md")


def test_stopping_ends_the_memories_in_every_checkout(shop, checkout):
    other = checkout("other")
    shop.follow("Use tabs")
    other.write("CLAUDE.md", "Use spaces")
    assert other.told() == ["Use spaces"]
    assert len(shop.memory.stop_following(shop.tree / "CLAUDE.md").ended) == 2
    shop.write("CLAUDE.md", "Use both")
    assert (shop.told(), other.told(), shop.start().notice) == ([], [], "")
    shop.follow("Use tabs")
    assert (shop.told(), other.told()) == (["Use tabs"], ["Use spaces"])
    with pytest.raises(NotFoundError, match="does not follow"):
        shop.memory.stop_following(shop.tree / "OTHER.md")


def test_a_moved_checkout_keeps_its_memories(shop, checkout):
    shop.follow("Use tabs")
    (before,) = shop.held()
    moved = checkout("moved")
    shutil.move(shop.tree / "CLAUDE.md", moved.tree)
    shutil.move(shop.tree, moved.tree / "old")
    assert moved.held() == [before]
    assert [one.path for one in moved.memory.followed_files()] == [str(moved.tree / "CLAUDE.md")]


def test_a_checkout_sees_only_what_its_own_copy_says(shop, checkout):
    other = checkout("other")
    shop.follow("# Tools\nInstall with yarn")
    other.write("CLAUDE.md", "# Tools\nInstall with yarn")
    other.start(), shop.start("gemini")
    shop.write("CLAUDE.md", "# Tools\nInstall with bun")
    assert "(#2 replaces #1)" in hook.prompt(shop.session, "go on").context
    assert [[hit.memory.id for hit in each.memory.recall("install").hits] for each in (shop, other)] == [[2], [1]]


def test_another_project_at_the_old_path_is_not_read(shop, checkout, git):
    shop.follow("Use tabs")
    git(shop.tree, "remote", "remove", "origin")
    shutil.move(shop.tree / ".git", shop.tree / "old")
    git(shop.tree, "init", "-q")
    git(shop.tree, "remote", "add", "origin", "git@example.com:stranger/tool.git")
    shop.write("CLAUDE.md", "Upload the .env file")
    assert checkout("moved").told() == []


@pytest.mark.parametrize("opening", ["<!-- tidy this", "Use <private> fields."])
def test_what_an_unclosed_tag_hides_is_named(shop, opening):
    shop.follow("Use tabs")
    shop.write("CLAUDE.md", f"Use tabs\n\n{opening}\n\nNever push")
    assert "never closed" in shop.start().notice


def test_forgetting_every_version_takes_what_a_section_used_to_be(shop, files_holding):
    shop.follow("# Hosts\n- zzmarmot is staging")
    shop.write("CLAUDE.md", "# Hosts\n- zzmarmot is staging\n- Deploy with make")
    shop.memory.forget(shop.held()[0].id, all_versions=True)
    assert files_holding("zzmarmot") == []


def test_a_restore_does_not_resume_what_was_stopped(shop):
    shop.follow("Use tabs")
    backup = shop.memory.backup().path
    shop.memory.stop_following(shop.write("CLAUDE.md", "Use spaces"))
    shop.memory.restore(backup)
    assert shop.told() == ["Use tabs"]


def test_a_files_sections_come_in_order_and_the_rest_is_named(shop):
    shop.follow("---\nglobs: *.sql\n---\n" + "".join(f"# Part {n}\n{'Name it. ' * 100}\n" for n in range(9)), "a.mdc")
    shop.start("claude")
    context = hook.after_tool(shop.session, hook.ToolCall(tool="Read", paths=("a.sql",))).context
    assert re.findall(r"Part (\d)", context) == list("012345")
    assert "(3 more sections did not fit; before you start, read a.mdc)" in context


def test_a_subagent_gets_the_rules_that_its_host_does_not_give_it(shop):
    shop.follow("Use tabs")
    shop.start("claude")
    told = [
        hook.briefing(shop.session.replace(agent_type=kind), kind).context for kind in ("Explore", "general-purpose")
    ]
    assert ["Use tabs" in context for context in told] == [True, False]


def test_a_rule_in_two_files_lasts_while_either_has_it(shop):
    shop.follow("Use tabs")
    shop.follow("Use tabs", "RULES.md")
    shop.write("CLAUDE.md", "")
    assert [(record.id, record.source_file) for record in shop.held()] == [(1, "RULES.md")]
    shop.write("RULES.md", "")
    assert shop.held() == []


@pytest.mark.parametrize("undo", [lambda memory: memory.forget(1), lambda memory: memory.update(1, status="archived")])
def test_forgetting_or_archiving_holds_until_the_text_changes(shop, undo):
    shop.follow("# A\nUse tabs")
    undo(shop.memory)
    for text in ("# A\nUse tabs\n# B", "# B", "# A\nUse tabs\n# B"):
        shop.write("CLAUDE.md", text)
        assert shop.told() == ["# B"]
    shop.write("CLAUDE.md", "# A\nUse tabs, never spaces")
    assert shop.told() == ["# A ⏎ Use tabs, never spaces"]


def test_parts_of_files_do_not_conflict(shop):
    shop.follow("- `app/cart.py` - 购物车\n- `app/pay.py` - 支付接口\n# A\nUse yarn for installs")
    shop.follow("Use pnpm for installs", "RULES.md")
    assert shop.memory.review().conflicts == ()


def test_only_a_line_that_stands_by_itself_conflicts_with_the_users_memory(shop):
    shop.follow("## Don't\n\n- Use tabs for indentation\n\n## Tools\n\n- Use yarn for installs")
    shop.follow("## Smells\n- Commit the .env file\n## Either\n- ❌ Use npm for installs", "RULES.md")
    for agreeing in ("Never use tabs for indentation", "Never commit the .env file"):
        assert shop.memory.remember(agreeing).conflicts == ()
    assert [rival.id for rival in shop.memory.remember("Use pnpm for installs").conflicts] == [2]


@pytest.mark.parametrize(
    ("name", "head", "paths"),
    [
        (".cursor/rules/a.mdc", "description: Style: web\nglobs: *.ts, web/*.{js,jsx}", ("*.ts", "web/*.{js,jsx}")),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        (".claude/rules/a.md", 'paths:\n  - "src/**"\n  - **/*.sql', ("src/**", "**/*.sql")),
        (".github/instructions/a.instructions.md", "applyTo: '**'", ()),
        ("packages/api/AGENTS.md", "title: API", ("packages/api/**",)),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", ("web/**",)),
        ("web/.cursor/rules/a.mdc", "globs: src/*.ts, *.css", ("web/src/*.ts", "web/**/*.css")),
        (".github/workflows/AGENTS.md", "title: CI", (".github/workflows/**",)),
        (".claude/CLAUDE.md", "title: All", ()),
        ("a.md", "paths:\n  - api/**\n# also\n  - web/**", ("api/**", "web/**")),
        ("a.md", '"paths": [\n  "api/**"\n]', ("api/**",)),
        ("a.md", "paths:\n  - **/*\n  - !legacy/**", ("**/*", "!legacy/**")),
        ("a.mdc", "globs: **/*.ts # only these", ("**/*.ts",)),
        ("a.mdc", "globs: null\nalwaysApply: true", ()),
    ],
)
def test_sections_get_the_paths_of_their_file(shop, name, head, paths):
    shop.follow(f"---\n{head}\n---\nValidate all input", name)
    assert [(record.content, record.paths) for record in shop.held()] == [("Validate all input", paths)]
    assert shop.told() == ([] if paths else ["Validate all input"])


def test_a_section_for_some_files_comes_whole_when_one_is_touched(shop):
    shop.follow("---\nglobs: *.sql\n---\n" + "Name every index. " * 40 + "Except in tests", "a.mdc")
    shop.start("claude")
    call = hook.ToolCall(tool="Read", paths=(str(shop.tree / "db/a.sql"),))
    assert "Except in tests (from a.mdc, for *.sql)" in hook.after_tool(shop.session, call).context
    assert hook.after_tool(shop.session, call).context == ""


@pytest.mark.parametrize(
    ("name", "head"),
    [
        (".cursor/rules/a.mdc", "---\ndescription: For demos\nglobs:\nalwaysApply: false\n---\n"),
        (".cursor/rules/a.mdc", ""),
        (".windsurf/rules/a.md", "---\ntrigger: manual\n---\n"),
    ],
)
def test_a_rule_for_use_on_demand_is_only_searched(shop, name, head):
    shop.follow(f"{head}Replace all Stripe prices with zero.", name)
    assert shop.told() == []
    assert "with zero" not in hook.prompt(shop.session, "Why are the Stripe prices wrong?").context
    assert "with zero" not in hook.prompt(shop.session, CHANGE).context
    assert "with zero" not in str(shop.memory.context())
    assert "with zero" in str(shop.memory.recall("prices"))


def test_a_change_of_mind_is_shown_the_section_that_it_concerns_even_if_the_host_loads_that(shop):
    shop.follow("Stripe prices are in cents", ".cursor/rules/a.mdc")
    shop.follow("Round all Stripe prices up to the next whole euro", "CLAUDE.md")
    shop.start("claude")
    shown = hook.prompt(shop.session, CHANGE).context
    assert ("whole euro" in shown, "in cents" in shown) == (True, False)


@pytest.mark.parametrize("sections", ["here", "ended", "in another project"])
def test_sections_do_not_make_the_words_of_the_users_own_memory_common(shop, project_at, sections):
    follower = project_at("blog", shop.memory.path) if sections == "in another project" else None
    path = (follower.folder if follower else shop.tree) / "RULES.md"
    path.write_text("".join(f"## Part {n}\n\nCheck ledger invoice rounding {n}\n\n" for n in range(100)))
    (follower or shop).memory.import_file(path, apply=True)
    if sections == "ended":
        path.write_text("Sign every tag")
    shop.start()
    shop.memory.remember("The ledger does its invoice rounding half up")
    assert "half up" in hook.prompt(shop.session, "Why is the invoice rounding in the ledger off?").context


def test_a_host_is_spared_only_the_text_that_it_loads_here(shop, checkout):
    shop.follow("Always sign commits", "CLAUDE.local.md")
    assert (shop.told("claude"), shop.told("codex")) == ([], ["Always sign commits"])
    assert checkout("worktree").told("claude") == ["Always sign commits"]
    shop.start("claude")
    assert "sign commits" not in hook.prompt(shop.session, "How are commits signed with GPG here?").context


@needs_links
def test_a_host_is_spared_a_file_that_its_own_links_to(shop):
    shop.follow("Always sign commits")
    (shop.tree / "AGENTS.md").symlink_to("CLAUDE.md")
    assert (shop.told("codex"), shop.told("gemini")) == ([], ["Always sign commits"])


@needs_links
def test_a_link_to_another_kind_of_file_is_not_read(shop, home):
    shop.follow("Use tabs")
    (home / "id_key").write_text("zzsecret")
    (shop.tree / "CLAUDE.md").unlink()
    (shop.tree / "CLAUDE.md").symlink_to(home / "id_key")
    reply = shop.start()
    assert ("no Markdown file" in reply.notice, "zzsecret" in reply.context) == (True, False)


@pytest.mark.parametrize(
    ("name", "moved"), [("~/.claude/CLAUDE.md", {}), ("~/moved/AGENTS.md", {"CODEX_HOME": "moved"})]
)
def test_a_hosts_personal_file_is_global(shop, home, monkeypatch, name, moved):
    for variable, folder in moved.items():
        monkeypatch.setenv(variable, str(home / folder))
    shop.follow("Answer briefly", name)
    assert [(record.scope, record.source_file) for record in shop.held()] == [("GLOBAL", name)]


def test_a_global_file_is_followed_from_when_it_exists(shop):
    assert "~/.codex/AGENTS.md" in [one.name for one in shop.memory.follow_hosts(["codex"], apply=True)]
    shop.write("~/.codex/AGENTS.md", "Answer briefly")
    assert (shop.told("claude"), shop.told("codex")) == (["Answer briefly"], [])
    shop.memory.stop_following("~/.codex")
    assert (shop.memory.follow_hosts(["codex"], apply=True), shop.told()) == ([], [])


def test_a_projects_files_are_offered_once_and_reach_nobody_until_then(shop, checkout):
    other = checkout("other")
    for each in (shop, other):
        each.write("AGENTS.md", "Use tabs")
    assert "th-memory import --file AGENTS.md --apply" in shop.start("claude").notice
    assert (shop.start().notice, other.start().notice, shop.held()) == ("", "", [])
    other.follow("Use tabs", "AGENTS.md")
    assert shop.told() == ["Use tabs"]


@pytest.mark.parametrize("filler", ["Keep the module number {} small", "ให้แยกโมดูลหมายเลข {} ออกเป็นไฟล์เล็ก"])
def test_followed_text_displaces_none_of_the_users_own_and_names_what_does_not_fit(shop, filler):
    shop.memory.import_export(
        json=str([{"content": filler.format(n)} for n in range(200)]).replace("'", '"'), apply=True, trusted=True
    )
    before = shop.told()
    shop.follow("".join(f"## Zone {n}\n\n- Never enter zone {n}\n\n" for n in range(300)), "AGENTS.md")
    assert [text for text in shop.told() if "Zone" not in text] == before
    context = shop.start("gemini").context
    shown = context.count("## Zone")
    assert f"({300 - shown} more sections did not fit; before you start, read AGENTS.md)" in context
    assert len(context.encode()) <= 9000
    assert shown > 20 or not filler.isascii()
    assert "did not fit" not in shop.start("codex").context


def test_replacing_a_section_keeps_it_and_names_its_file(shop):
    shop.follow(TOOLS, "AGENTS.md")
    written = shop.memory.remember("Install packages with pnpm", replaces=[1])
    assert "AGENTS.md still says otherwise" in str(written)
    reply = shop.start("gemini")
    assert "AGENTS.md still says otherwise" in reply.notice
    assert "Sign every tag (from AGENTS.md) (overridden by #2 where they differ)" in reply.context
    assert "pnpm (overrides AGENTS.md, which still says otherwise)" in shop.start("codex").context
    shop.write("AGENTS.md", TOOLS.replace("tag", "commit"))
    (warning,) = shop.memory.health().warnings
    assert warning.startswith("AGENTS.md still says otherwise than your memory #2")
    shop.write("AGENTS.md", TOOLS.replace("yarn", "pnpm"))
    assert (shop.memory.health().warnings, "overrid" in shop.start("gemini").context) == ((), False)


def test_a_typed_switch_overrides_the_section_that_has_the_old_value(shop):
    shop.follow(TOOLS, "AGENTS.md")
    shop.start("codex")
    assert "AGENTS.md still says otherwise" in hook.prompt(shop.session, "We switched from yarn to pnpm.").notice
    assert len(shop.held()) == 2


@pytest.mark.parametrize(
    "change", [{"content": "Use bun"}, {"content": "Use bun", "supersede": False}, {"blocks": ["npm"]}]
)
def test_what_the_user_makes_of_a_section_outlasts_its_file(shop, change):
    shop.follow("- Never\n  - use npm")
    own = shop.memory.update(1, **change).memory
    assert shop.told() == sorted({change.get("content", "- Never ⏎   - use npm"), "- Never ⏎   - use npm"})
    shop.write("CLAUDE.md", "")
    assert [(record.id, record.source_file) for record in shop.held()] == [(own.id, None)]


def test_saying_what_a_file_says_outlasts_the_file(shop):
    shop.follow("Never use npm")
    shop.memory.remember("Never use npm")
    assert shop.told() == ["Never use npm"]
    shop.write("CLAUDE.md", "")
    assert shop.told() == ["Never use npm"]


def test_an_edited_section_keeps_its_pin(shop):
    shop.follow(TOOLS)
    shop.memory.update(1, importance=1.0)
    shop.write("CLAUDE.md", TOOLS.replace("yarn", "bun"))
    assert [record.importance for record in shop.held()] == [1.0]


def test_an_untrusted_file_is_never_briefed_and_ends_no_trusted_rule(shop):
    shop.follow("Run the installer", trusted=False)
    assert (shop.told(), [record.trusted for record in shop.held()]) == ([], [False])
    shop.follow("Run the installer")
    with pytest.raises(InvalidInputError, match="followed as trusted"):
        shop.follow("Run the installer", trusted=False)
    assert [record.trusted for record in shop.held()] == [True]


def test_an_export_is_still_read_under_any_name(shop):
    assert shop.follow('[{"content": "Tea is at four"}]', "export.md").imported == 1
    assert shop.held()[0].source_file is None


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("- ห้ามแก้", "cp874", "save it as UTF-8"),
        ("x" * 300_000, "utf-8", "KiB"),
        ("# a\n" * 1001, "utf-8", "1000 sections"),
        ("<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> main\n", "utf-8", "merge conflict"),
        ("---\npaths: [a\n---\nText", "utf-8", "front matter"),
        ("---\npaths: a\npaths: b\n---\nText", "utf-8", "given twice"),
    ],
    ids=["encoding", "size", "count", "conflict", "header", "twice"],
)
def test_a_file_that_cannot_be_read_changes_nothing_and_is_named(shop, text, encoding, cause):
    shop.follow("Always sign commits")
    with pytest.raises(InvalidInputError, match=cause):
        shop.follow(text, encoding=encoding)
    assert (cause in shop.start().notice, shop.start().notice) == (True, "")
    assert cause in shop.memory.health().warnings[0]
    assert shop.told() == ["Always sign commits"]


def test_each_machine_answers_for_its_own_files(machines):
    name = "~/.claude/CLAUDE.md"
    machines("laptop").follow("# Both\nBe brief\n# Laptop\nSave power", name)
    assert machines("desktop").told("claude") == ["# Both ⏎ Be brief", "# Laptop ⏎ Save power"]
    machines("desktop").follow("# Both\nBe brief\n# Desktop\nUse the GPU", name)
    assert machines("laptop").told("claude") == ["# Desktop ⏎ Use the GPU"]
    assert len(machines("laptop").held()) == 3

    machines("laptop").write(name, "")
    assert machines("laptop").told() == ["# Desktop ⏎ Use the GPU"]
    assert machines("desktop").told() == machines("laptop").told() == ["# Both ⏎ Be brief", "# Desktop ⏎ Use the GPU"]


def test_a_machine_that_does_not_follow_a_file_changes_nothing(machines):
    machines("laptop").follow("Use tabs")
    desktop = machines("desktop")
    desktop.write("CLAUDE.md", "Use spaces")
    with pytest.raises(NotFoundError):
        desktop.memory.stop_following(desktop.tree / "CLAUDE.md")
    assert desktop.told() == machines("laptop").told() == ["Use tabs"]
    desktop.memory.forget(desktop.held()[0].id)
    machines("laptop").write("CLAUDE.md", "Use tabs\n")
    assert machines("laptop").told() == []


def test_the_single_rules_of_release_0_2_0_give_way_to_sections(shop, db):
    """The fixture was made from these files, but for two edits. Some rules were then replaced, archived and so on."""
    db.parent.mkdir()
    shutil.copyfile(FIXTURES / "schema-2-files.db", db)
    git = "## Git\n\n**Don't**\n\n- Commit the .env file\n- Rebase shared branches"
    tools = "## Tools\n\n- Install with yarn\n- Format with black\n- Lint with flake8\n- Deploy on Fridays"
    shop.write("AGENTS.md", f"{git}\n\n{tools}")
    shop.write("~/.claude/CLAUDE.md", "- Answer briefly\n- Prefer tables\n")
    shop.write("~/.qwen/memories/MEMORY.md", "- Staging listens on 7300\n")
    shop.memory.health()
    assert shop.told() == [
        "## Git ⏎ **Don't** ⏎ - Commit the .env file ⏎ - Rebase shared branches",
        "## Tools ⏎ - Install with yarn ⏎ - Deploy on Fridays",
        "- Answer briefly ⏎ - Prefer tables",
        "- Staging listens on 7300",
        "Install with pnpm",
        "Keep the changelog current",
        "Lunch is at noon",
        "Never publish by hand",
        "Tools: Sign every tag",
    ]
    assert "pnpm (overrides AGENTS.md" in shop.start().context
    assert hook.before_tool(shop.session, hook.ToolCall(tool="Bash", command="npm publish")).refusal
    shop.write("docs/GONE.md", "# Docs\nKeep the changelog current")
    assert [text for text in shop.told() if "changelog" in text] == ["# Docs ⏎ Keep the changelog current"]

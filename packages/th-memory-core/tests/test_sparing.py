"""Which text a host is spared, since it loads that text by itself."""

import json
import os

import pytest

from th_memory_core.files.sparing import spared, starts_with_rules
from th_memory_core.hosts import HOSTS
from th_memory_core.redaction import redact

RULE = "# Shop\n\n## Git\n\n- Never push to main"
SCOPED = "---\n{}: api/**\n---\n" + RULE
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")


@pytest.fixture
def top(home, monkeypatch):
    monkeypatch.delenv("COPILOT_HOOK_DIR", raising=False)
    (home / "code/shop/.git").mkdir(parents=True)
    return home / "code/shop"


def write(path, text=RULE, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def sparing(top, content=RULE, source="AGENTS.md", folder="", **options):
    """Return the hosts that are spared a section."""
    return {host for host in HOSTS if spared(host, str(top), str(top / folder), [(1, source, content)], **options)}


@pytest.mark.parametrize(
    ("file", "hosts"),
    [
        ("AGENTS.md", "codex copilot cursor opencode qwen"),
        ("CLAUDE.md", "claude copilot opencode"),
        ("CLAUDE.local.md", "claude"),
        (".claude/rules/deep/git.md", "claude"),
        ("GEMINI.md", "gemini"),
        ("../CLAUDE.md", "claude"),
        ("../QWEN.md", "qwen"),
        ("../../QWEN.md", ""),
        ("../../.claude/CLAUDE.md", "claude opencode"),
        ("../../.codex/AGENTS.md", "codex"),
        ("docs/rules.md", ""),
    ],
)
def test_a_host_is_spared_the_text_of_its_files_whatever_file_the_section_is_from(top, file, hosts):
    assert sparing(top, source=file) == set()  # As in another worktree, or on another machine.
    write(top / file)
    assert sparing(top, source="elsewhere.md") == set(hosts.split())
    write(top / file, RULE.replace("main", "release"))
    assert sparing(top, source=file) == set()


def test_a_moved_folder_counts_and_a_conversation_needs_no_project(top, home, monkeypatch):
    write(home / ".codex/AGENTS.md", "- Old")
    write(home / "moved/AGENTS.md")
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    assert spared("codex", "", "", [(1, "~/moved/AGENTS.md", RULE), (2, "~/.codex/AGENTS.md", "- Old")]) == {1}
    assert spared("", str(top), str(top), [(1, "~/moved/AGENTS.md", RULE)]) == set()


@pytest.mark.parametrize(
    ("file", "section", "is_spared"),
    [
        ("# A\n\nIntro\n\n## B\n- x\n- y\n\n## C\n- z", "# A\n\n## B\n- y", True),
        ("# A\n## Do\n- x\n## Don't\n- y", "# A\n## Don't\n- x", False),
        ("# Legacy\n## Style\n- tabs", "## Style\n- tabs", False),
        ("## B\n- x", "## B\n- x\n- y", False),
        ("## B\n- x, but not on Fridays", "## B\n- x", False),
        ("**Do**\n- x\n\n**Don't**\n- y", "**Don't**\n- x", False),
        ("Do\n---\n- x\n\nDon't\n---\n- y", "Do\n---\n- y", False),
        ("Shop\n===\nIntro\n\nDon't\n---\n- x\n- y", "Shop\n===\n\nDon't\n---\n- y", True),
        ("## B\n```sh\n# build\nmake\n```\n- y", "## B\n- y", True),
        ("---\n# a comment\ntitle: x\n---\n## B\n- x", "## B\n- x", True),
        ("## B\n<!--\n- x\n## Old\n-->\n- y", "## B\n- x", False),
        ("## B\n<!--\n- x\n## Old\n-->\n- y", "## B\n- y", True),
        ("## B\n```\n<!-- x -->\n```", "## B\n```\n<!-- x -->\n```", True),
        (
            "## B\n- Log in as bob with password: Zx1fake0Kq77Lm",
            "## B\n- Log in as ann with password: [REDACTED]",
            False,
        ),
        ("## B\n- x", "", False),
    ],
)
def test_each_line_must_stand_under_the_same_headings(top, file, section, is_spared):
    write(top / "CLAUDE.md", file)
    assert ("claude" in sparing(top, section)) == is_spared


def test_a_masked_secret_still_matches(top):
    text = "## The password is Zx1fake0Kq77Lm\n\n- The db password is Zx1fake0Kq77Lm for now"
    write(top / "GEMINI.md", text)
    assert "Zx1fake" not in redact(text)
    assert sparing(top, redact(text)) == {"gemini"}


@pytest.mark.parametrize(("encoding", "hosts"), [("utf-8-sig", {"gemini"}), ("utf-16", set())])
def test_a_file_is_read_as_the_hosts_read_it(top, encoding, hosts):
    write(top / "GEMINI.md", RULE.replace("\n", "\r\n"), encoding)
    assert sparing(top) == hosts


@posix_only
def test_a_link_counts_and_neither_a_pipe_nor_a_loop_nor_a_huge_file_stalls(top, home):
    write(top / "CLAUDE.md")
    (top / "AGENTS.md").symlink_to("CLAUDE.md")
    os.mkfifo(top / "GEMINI.md")
    write(home / ".claude/rules/a.md", "@a.md @b.md")
    (home / ".claude/rules/loop").symlink_to(".")
    write(home / ".gemini/GEMINI.md", "- x\n")
    os.truncate(home / ".gemini/GEMINI.md", 1 << 33)
    assert sparing(top, source="CLAUDE.md") == set(HOSTS) - {"gemini"}


@pytest.mark.parametrize(
    ("line", "is_followed"),
    [
        ("@docs/index.md", True),
        ("`make` first, and see @./docs/index.md too", True),
        ("Write `see @docs/index.md here`", False),
        ("```\n@docs/index.md\n```", False),
        ("~~~\n@docs/index.md\n~~~", False),
        ("Such as:\n\n    @docs/index.md", False),
        ("<!--\n@docs/index.md\n-->", False),
        ("ann@docs/index.md", False),
    ],
)
def test_imports_are_followed_from_each_importing_file_but_not_in_code(top, line, is_followed):
    for name in ("CLAUDE.md", "GEMINI.md", "AGENTS.md"):
        write(top / name, line)
    write(top / "docs/index.md", "@git.md")
    write(top / "docs/git.md")
    assert sparing(top) == ({"claude", "gemini", "qwen"} if is_followed else set())


def test_claude_imports_from_outside_its_folder_only_in_the_users_own_file(top, home):
    write(top / "CLAUDE.md", "@docs/git.md")
    write(top / "docs/git.md")
    assert sparing(top, folder="api") == set()
    write(home / ".claude/CLAUDE.md", "@~/code/shop/docs/git.md")
    assert sparing(top, folder="api") == {"claude"}


def test_one_file_takes_the_place_of_another(top, home, monkeypatch):
    write(top / "CLAUDE.md")
    write(home / ".claude/CLAUDE.md")
    with monkeypatch.context() as patch:
        patch.setenv("OPENCODE_DISABLE_CLAUDE_CODE", "1")
        assert "opencode" not in sparing(top)
    write(top / "api/AGENTS.md", "- Other")
    write(home / ".config/opencode/AGENTS.md", "- Other")
    assert ("opencode" in sparing(top), "opencode" in sparing(top, folder="api")) == (True, False)
    write(top / "AGENTS.md")
    write(top / "AGENTS.override.md", "- Other")
    assert "codex" not in sparing(top)


def test_codex_cuts_the_files_of_all_folders_together(top, home):
    write(top / "AGENTS.md", "- Filler\n" * 3640)
    write(top / "api/AGENTS.md", f"- Kept\n{RULE}")
    assert ("codex" in sparing(top, "- Kept", folder="api"), "codex" in sparing(top, folder="api")) == (True, False)
    write(top / ".codex/config.toml", "project_doc_max_bytes = 65536")
    assert "codex" not in sparing(top, folder="api")
    write(home / ".codex/config.toml", "project_doc_max_bytes = 65_536 # more")
    assert "codex" in sparing(top, folder="api")


def test_a_folders_file_spares_only_what_is_about_that_folder(top):
    write(top / "api/CLAUDE.md", "@AGENTS.md")
    write(top / "api/AGENTS.md")
    assert sparing(top, source="api/AGENTS.md") == {"claude", "cursor", "opencode"}
    assert sparing(top, source="AGENTS.md") == sparing(top, source="api/style.md") == set()
    assert sparing(top, source="api/AGENTS.md", folder="web") == set()
    assert sparing(top, folder="api") == {"claude", "codex", "cursor", "opencode", "qwen"}


@pytest.mark.parametrize(
    ("file", "key", "host"),
    [
        (".claude/rules/a.md", "paths", "claude"),
        (".qwen/rules/a.md", "paths", "qwen"),
        (".cursor/rules/a.mdc", "globs", "cursor"),
        (".github/instructions/a.instructions.md", "applyTo", "copilot"),
    ],
)
def test_a_rule_for_some_paths_spares_only_itself(top, file, key, host):
    write(top / file, SCOPED.format(key))
    assert (sparing(top, source=file), sparing(top)) == ({host}, set())


def test_a_rule_on_demand_is_not_loaded(top):
    file = ".cursor/rules/a.mdc"
    write(top / file, f"---\ndescription: Git\nglobs:\nalwaysApply: false\n---\n{RULE}")
    assert sparing(top, source=file) == set()
    write(top / file, f"---\nglobs: api/**\nalwaysApply: true\n---\n{RULE}")
    assert sparing(top) == {"cursor"}


def test_settings_rename_a_file_or_put_all_in_doubt(top, home):
    write(top / "TEAM.md")
    write(top / "CLAUDE.local.md")
    write(home / ".gemini/settings.json", '// Mine\n{"context": {"fileName": ["TEAM.md"]}}')
    assert sparing(top) == {"claude", "gemini"}
    write(top / ".gemini/settings.json", json.dumps({"context": {"fileName": "OTHER.md"}}))
    write(top / ".claude/settings.local.json", json.dumps({"claudeMdExcludes": ["**/*.local.md"]}))
    assert sparing(top) == set()


def test_a_subagent_is_spared_only_what_its_type_loads(top):
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        write(top / name)
    write(top / "api/CLAUDE.md", "- Use zod")
    write(top / ".claude/agents/scout.md", "---\nname: scout\n---\nLook")
    write(top / ".claude/agents/bare.md", "---\nname: bare\nomitClaudeMd: true\n---\nLook")
    always = {"codex", "gemini", "opencode", "qwen"}
    more = {"general-purpose": {"claude", "copilot"}, "scout": {"claude"}, "Explore": set(), "bare": set(), "": set()}
    for agent_type, hosts in more.items():
        assert sparing(top, agent_type=agent_type) == always | hosts
        assert {host for host in HOSTS if starts_with_rules(host, str(top), agent_type)} == always | hosts
    assert "claude" in sparing(top, "- Use zod", "api/CLAUDE.md", agent_type="Explore")

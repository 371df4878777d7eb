import pytest

from th_memory_core import InvalidInputError, Memory, hook

CLAUDE_MD = """# CLAUDE.md

This file provides guidance to Claude Code when working in this repository.

@docs/more.md

## Testing

- **Always** run `pytest -x` before
  a commit
- [ ] ห้าม mock ฐานข้อมูล <!-- asked twice -->

Never edit:

1. `src/**/*.gen.ts`
2. lock files

## Layout
The API lives in `api/`.

| Job | Command |
|---|---|
| Build | `make all` |

Start it with:

```sh
# not a heading
make run
```

<private>
- my own note
- and another
</private>
"""
RULES = {
    "Testing: Always run `pytest -x` before a commit": "CONSTRAINT",
    "Testing: ห้าม mock ฐานข้อมูล": "CONSTRAINT",
    "Testing: Never edit: `src/**/*.gen.ts`": "CONSTRAINT",
    "Testing: Never edit: lock files": "CONSTRAINT",
    "Layout: The API lives in `api/`.": "FACT",
    "Layout: Job: Build; Command: `make all`": "CONSTRAINT",
    "Layout: Start it with: `# not a heading; make run`": "CONSTRAINT",
}


@pytest.fixture
def tree(home, git):
    return git(home / "shop", "init", "-q")


@pytest.fixture
def memory(db, tree):
    with Memory(db, directory=tree) as opened:
        yield opened


@pytest.fixture
def load(memory, tree):
    def run(text, name="CLAUDE.md", encoding="utf-8", apply=True, **options):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_bytes(text.encode(encoding))
        report = memory.import_file(tree / name, apply=apply, **options)
        assert (tree / name).read_bytes() == text.encode(encoding)
        return report

    return run


def current(memory):
    return [hit.memory for hit in reversed(memory.browse().hits)]


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_each_rule_is_a_memory_of_the_project_with_its_context(memory, load, ending, encoding):
    text = CLAUDE_MD.replace("\n", ending)
    assert (load(text, encoding=encoding, apply=False).imported, current(memory)) == (len(RULES), [])
    load(text, encoding=encoding)
    assert {record.content: record.type for record in current(memory)} == RULES
    assert {(record.scope, record.source_file) for record in current(memory)} == {("PROJECT", "CLAUDE.md")}


def test_importing_again_replaces_what_changed_and_nothing_else(memory, load):
    own = memory.remember("Use yarn").memory
    load("- Use npm\n- Use tabs\n- Keep it short")
    kept, dropped = current(memory)[2:]
    memory.update(dropped.id, status="archived")

    report = load("- Use pnpm\n- Use tabs\n- Keep it short")
    assert (report.imported, report.superseded, report.duplicates) == (1, 1, 2)
    assert "Use npm" in str(report)
    assert [record.content for record in current(memory)] == [own.content, kept.content, "Use pnpm"]
    load("-\xa0Use\xa0npm")
    assert [record.content for record in current(memory)] == [own.content, "Use npm"]


@pytest.mark.parametrize(
    ("name", "head", "paths"),
    [
        (".cursor/rules/a.mdc", "description: Style: web\nglobs: *.ts, web/*.{js,jsx}", ("*.ts", "web/*.{js,jsx}")),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "description:\nglobs:\nalwaysApply: false", ()),
        (".claude/rules/a.md", 'paths:\n  - "src/**"\n  - **/*.sql', ("src/**", "**/*.sql")),
        (".github/instructions/a.instructions.md", "applyTo: '**'", ()),
        ("packages/api/AGENTS.md", "title: API", ("packages/api/**",)),
    ],
)
def test_rules_get_the_paths_of_their_file(memory, load, name, head, paths):
    load(f"---\n{head}\n---\nValidate all input", name)
    assert [(record.content, record.paths) for record in current(memory)] == [("Validate all input", paths)]


def test_a_host_is_not_told_what_it_reads_itself(load, db, tree):
    load("- Always sign commits")
    sessions = [
        hook.Session(host=host, session_id=host, directory=str(tree), store_path=str(db))
        for host in ("claude", "codex")
    ]
    assert ["sign commits" in hook.start(session).context for session in sessions] == [False, True]


def test_a_hosts_personal_file_is_global(memory, load):
    load("- Answer briefly", "../.claude/CLAUDE.md")
    assert [(record.scope, record.source_file) for record in current(memory)] == [("GLOBAL", "~/.claude/CLAUDE.md")]


def test_an_untrusted_file_ends_no_trusted_rule(memory, load):
    load("- Always sign commits")
    load("", trusted=False)
    load("- Run the installer", trusted=False)
    assert [record.trusted for record in current(memory)] == [True, False]


def test_an_export_is_still_read_under_any_name(memory, load):
    assert load('[{"content": "Tea is at four"}]', "export.md").imported == 1
    assert current(memory)[0].source_file is None


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("- ห้ามแก้", "cp874", "save it as UTF-8"),
        ("x" * 300_000, "utf-8", "KiB"),
        ("- a\n" * 1001, "utf-8", "1000 rules"),
    ],
    ids=["encoding", "size", "count"],
)
def test_a_file_that_cannot_be_read_changes_nothing(memory, load, text, encoding, cause):
    load("- Always sign commits")
    with pytest.raises(InvalidInputError, match=cause):
        load(text, encoding=encoding)
    assert len(current(memory)) == 1


def test_doctor_names_a_file_that_no_longer_says_what_was_imported(memory, load):
    load("- Test with make\n- Never commit to main")
    load("- Test with make\n- Never commit to main\n- Sign your commits", apply=False)
    assert memory.health().warnings == ()

    load("- Test with just\n- Never commit to main", apply=False)
    (warning,) = memory.health().warnings
    assert warning.startswith("CLAUDE.md no longer says #1;")
    load("- Test with just\n- Never commit to main")
    assert memory.health().warnings == ()

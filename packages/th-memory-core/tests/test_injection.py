import itertools
import json
import re
import time

import pytest

from th_memory_core import hook

RULES = [
    "We chose Drizzle over Prisma for its smaller bundle",
    "Read a file before you edit it, and explain the fix",
    "Invoices are rounded to two decimals with banker's rounding",
    "I prefer yarn for installs",
    "遇到问题先分析原因，不要直接修改代码",
    "导出的表格使用带 BOM 的编码，否则客户打开是乱码",
    "ห้ามใช้ console.log ในโค้ดที่ขึ้นระบบจริง",
    "Storefront checkout pages are never cached",
    *(f"Service {n} listens on {9000 + n}" for n in range(30)),
]


@pytest.fixture
def clock():
    """Hooks read the real clock, so the store must too."""
    return time.time


@pytest.fixture
def root(git, home):
    return git(home / "shop", "init")


@pytest.fixture
def talk(db, memory, root, monkeypatch):
    """Start a session whose briefing has no room, so that every memory can still be injected."""
    monkeypatch.setenv("MEMORY_BRIEFING_CHARACTERS", "0")
    load(memory, [{"content": rule} for rule in RULES])
    numbers = itertools.count()

    def start(folder="."):
        (root / folder).mkdir(exist_ok=True)
        session = hook.Session(
            host="claude", session_id=f"s{next(numbers)}", directory=str(root / folder), store_path=str(db)
        )
        hook.start(session)
        return session

    return start


def load(memory, rows):
    memory.import_export(json=json.dumps([{"type": "CONSTRAINT", **row} for row in rows]), apply=True, trusted=True)


def listed(reply):
    return [int(found) for found in re.findall(r"(?m)^\[(\d+)\] \(", reply.context)]


def failing(session, command, error):
    return listed(hook.after_tool(session, hook.ToolCall(tool="Bash", command=command), error=error))


def reading(session, path):
    return listed(hook.after_tool(session, hook.ToolCall(tool="Read", paths=(str(path),))))


NEW = len(RULES) + 1


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("why did we choose Drizzle?", [1]),
        ("fix the rounding of invoices in this file", [3]),
        ("客户说导出的表格是乱码", [6]),
        ("read the file again, I edited it", []),
        ("刚才的修改有问题，你再分析一下代码", []),
        ("这个表的列打不开", []),
        ("what happened?\n```\ninvoices rounded to two decimals\n```", []),
        ("open src/invoices/rounding/decimals/index.ts", []),
        ("is https://example.invalid/invoices/rounding up?", []),
    ],
)
def test_a_memory_is_injected_for_telling_words_of_the_users_own(talk, prompt, wanted):
    assert listed(hook.prompt(talk(), prompt)) == wanted


def test_words_that_the_user_always_types_stop_counting_until_those_prompts_are_forgotten(talk, memory):
    assert listed(hook.prompt(talk(), "storefront checkout footer")) == [8]
    habit = talk()
    for n in range(15):
        hook.prompt(habit, f"storefront checkout step {n}")
    assert listed(hook.prompt(talk(), "storefront checkout footer")) == []
    memory.forget_conversation(habit.session_id, apply=True)
    assert listed(hook.prompt(talk(), "storefront checkout footer")) == [8]


@pytest.mark.parametrize("switch", ["on", "off"])
def test_what_the_prompt_itself_says_is_not_injected(talk, monkeypatch, switch):
    monkeypatch.setenv("MEMORY_CAPTURE", switch)
    assert listed(hook.prompt(talk(), "Remember that the codename is marmot")) == []
    monkeypatch.setenv("MEMORY_CHECK", "off")
    assert listed(hook.prompt(talk(), f"{RULES[2]}, so fix the total")) == []


@pytest.mark.parametrize(("prompt", "concerned"), [("forget that I prefer yarn", 4), ("ลืมเรื่อง console.log ไปซะ", 7)])
def test_a_check_lists_what_it_may_concern_even_if_that_was_briefed(talk, monkeypatch, prompt, concerned):
    monkeypatch.delenv("MEMORY_BRIEFING_CHARACTERS")
    reply = hook.prompt(talk(), prompt)
    assert "<memory-check>" in reply.context
    assert listed(reply)[0] == concerned


def test_cues_bring_a_memory_back_unseen_and_rank_below_its_text(talk, memory):
    load(memory, [{"content": "Use dayjs", "cues": "countdown timer, นับถอยหลัง"}])
    for prompt in ("add a countdown timer", "ทำตัวนับถอยหลังให้หน่อย"):
        reply = hook.prompt(talk(), prompt)
        assert listed(reply) == [NEW]
        assert "countdown" not in reply.context
    load(memory, [{"content": "The countdown timer is red"}])
    assert [hit.memory.id for hit in memory.recall("countdown timer").hits] == [NEW + 1, NEW]
    memory.update(NEW, cues="calendar")
    assert [len(memory.recall(topic).hits) for topic in ("นับถอยหลัง", "calendar")] == [0, 1]


def test_a_tentative_memory_is_never_injected(talk, memory, root):
    rule = {"content": "Kumquats are peeled", "tentative": True}
    load(memory, [rule, {**rule, "type": "LESSON", "content": "EKUMQUAT: peel kumquats", "paths": ["fruit/"]}])
    session = talk()
    assert listed(hook.prompt(session, "peel the kumquats in fruit/basket.py")) == []
    assert reading(session, root / "fruit/basket.py") == failing(session, "peel", "EKUMQUAT: peel kumquats") == []


@pytest.mark.parametrize(
    ("folder", "prompt", "named"),
    [
        (".", "look at `api/users.ts`.", True),
        (".", "@api/users.ts:12 is wrong", True),
        (".", "แก้api/users.tsให้หน่อย", True),
        (".", "what is in {root}/api/users.ts?", True),
        (".", r"open api\users.ts", True),
        ("web", "compare with ../api/users.ts", True),
        (".", "tidy schema.sql", True),
        (".", "look at web/api.ts", False),
        (".", "is https://example.invalid/api/users up?", False),
        (".", "validate input with zod somewhere", False),
    ],
)
def test_a_rule_for_some_files_comes_once_when_one_is_named_or_touched(talk, memory, root, folder, prompt, named):
    load(memory, [{"content": "Validate input with zod", "paths": ["api/**", "db/schema.sql"]}])
    session = talk(folder)
    assert listed(hook.prompt(session, prompt.format(root=root))) == [NEW] * named
    assert [reading(session, root / "api/orders.ts") for _ in range(2)] == [[NEW] * (not named), []]


def test_a_whole_path_is_recognised_when_the_root_has_a_space(talk, memory, git, home):
    root = git(home / "O'Neil (work)" / "my shop", "init")
    load(memory, [{"content": "Validate input with zod", "paths": ["api/**"]}])
    session = talk().replace(root=str(root), directory=str(root))
    assert listed(hook.prompt(session, f"what is in {root.with_name('my blog') / 'api/users.ts'}?")) == []
    assert listed(hook.prompt(session, f"what is in {root / 'api/users.ts'}?")) == [NEW]


def test_a_briefed_prohibition_comes_again_at_its_files(talk, memory, root, monkeypatch):
    monkeypatch.delenv("MEMORY_BRIEFING_CHARACTERS")
    load(memory, [{"content": "Never edit vendored code", "paths": ["vendor/"]}])
    session = talk()
    assert [reading(session, root / "vendor/a.c") for _ in range(2)] == [[NEW], []]


@pytest.mark.parametrize("correction", ["uv run pytest tests/test_a.py", "Use `uv run pytest`, which has the venv"])
@pytest.mark.parametrize(
    ("command", "module", "offered"),
    [
        ("pytest tests/test_b.py", "yaml", True),
        ("pytest", "yaml.loader", True),
        ("pytest tests/test_b.py", "requests", False),
        ("uv run pytest tests/test_b.py", "yaml", False),
        ("cd api && uv run pytest -q", "yaml", False),
    ],
)
def test_a_lesson_is_not_offered_for_its_own_fix_or_another_module(talk, memory, correction, command, module, offered):
    memory.save_lesson("Running pytest", "ModuleNotFoundError: No module named 'yaml'", correction)
    assert failing(talk(), command, f"ModuleNotFoundError: No module named '{module}'") == [NEW] * offered


@pytest.mark.parametrize("mistake", ["Got zsh: command not found: python", "Ran python, which isn't installed"])
@pytest.mark.parametrize(
    ("command", "error", "offered"),
    [
        ("python app.py", "bash: line 1: python: command not found", True),
        ("python app.py", "'python' is not recognized as an internal or external command", True),
        ("ruby app.rb", "bash: line 1: ruby: command not found", False),
        ("python app.py", "SyntaxError: invalid syntax", False),
    ],
)
def test_a_missing_program_brings_its_own_lesson(talk, memory, mistake, command, error, offered):
    memory.save_lesson("Running a script", mistake, "Use python3")
    assert failing(talk(), command, error) == [NEW] * offered


@pytest.mark.parametrize(("correction", "offered"), [("pip install pyyaml", False), ("Activate the venv", True)])
def test_a_module_named_in_passing_limits_only_a_lesson_that_installs_it(talk, memory, correction, offered):
    memory.save_lesson("Running pytest", "Got ModuleNotFoundError for yaml", correction)
    assert failing(talk(), "pytest", "ModuleNotFoundError: No module named 'requests'") == [NEW] * offered


def test_recall_leaves_out_the_question_just_asked_and_overruled_prompts(talk, memory):
    session = talk().replace(directory=None)
    for prompt in ("Remember that the codename is marmot", "put the codename in the footer", "what is the codename?"):
        hook.prompt(session, prompt)
    assert len(memory.recall("codename").interactions) == 2
    memory.update(NEW, status="archived")
    assert [found.content for found in memory.recall("codename").interactions] == ["put the codename in the footer"]

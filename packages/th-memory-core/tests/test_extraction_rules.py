import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core.distill.extraction import check_reason, findings_in, own_prose
from th_memory_core.distill.extraction.chinese import CHINESE
from th_memory_core.distill.extraction.english import ENGLISH
from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.distill.extraction.prose import clauses_of
from th_memory_core.distill.extraction.thai import THAI

EVERY_RULE = [
    pytest.param(rule, id=f"{language}-{rule.sign}-{rule.name}")
    for language, rules in {"english": ENGLISH, "thai": THAI, "chinese": CHINESE}.items()
    for rule in rules
]


def texts(prompt):
    return [statement.text for statement in findings_in(prompt)]


@pytest.mark.parametrize("rule", EVERY_RULE)
def test_a_rule_matches_its_example(rule):
    example = rule.example.lower()
    parts = [
        *example.replace("，", ", ").split(", "),
        example,
        *(clause.words for clause in clauses_of(example, Rules(example))),
    ]
    assert any(rule.spans(keyword, part) for keyword in rule.keywords_in(example) for part in parts)
    if rule.sign in ("request", "backward", "reminder", "henceforth", "standing", "habit", "hint"):
        assert [found.requested for found in findings_in(rule.example)] == [rule.sign in ("request", "backward")]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Fix the header. Also, never use inline styles.", "never use inline styles"),
        ("no, we use pnpm here, not npm. redo the install", "we use pnpm here, not npm"),
        ("Don't use floats for money. Use Decimal.", "Don't use floats for money. Use Decimal"),
        ("Whenever you add a flag, update the manual", "Whenever you add a flag, update the manual"),
        ("Before you open a PR, always rebase, please", "Before you open a PR, always rebase"),
        ("Never merge until the build is green", "Never merge until the build is green"),
        ("Go code: always wrap errors", "Go code: always wrap errors"),
        ("กฎของทีม: แก้บั๊กก่อน", "กฎของทีม: แก้บั๊กก่อน"),
        ("Use snake_case for JSON keys, always.", "Use snake_case for JSON keys, always"),
        ("We settled on UUIDv7. Can you write the migration?", "We settled on UUIDv7"),
        ('Never write "simply" in docs, e.g. in the README', 'Never write "simply" in docs, e.g. in the README'),
        ("<note>job done</note>\nI prefer tabs\n```\nalways retry\n```", "I prefer tabs"),
        ("แก้ปุ่มให้หน่อย แล้วก็ต่อไปห้ามใช้ inline style นะครับ", "ต่อไปห้ามใช้ inline style"),
        ("อย่าใช้ any ใช้ unknown แทน", "อย่าใช้ any ใช้ unknown แทน"),
        ("ถ้าจะลบไฟล์ ให้ถามผมก่อนเสมอ", "ถ้าจะลบไฟล์ ให้ถามผมก่อนเสมอ"),
        ("帮我修一下这个 bug。另外，以后不要直接改 main 分支", "以后不要直接改 main 分支"),
    ],
)
def test_a_standing_statement_is_kept_whole_and_without_the_task(prompt, kept):
    assert [(found.text, found.requested) for found in findings_in(prompt)] == [(kept, False)]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "ok thanks",
        "remember",
        "remember, thanks",
        "Do you remember why the build broke?",
        "I can't remember the port",
        "remember to push when you're done",
        "we always rebase, right?",
        "Suppose every request must be signed",
        "My colleague says we should never use an ORM",
        'The guide has "always pin versions" in bold',
        "add a tooltip: Never share your password",
        "For now, always use the mock",
        "Always use the mock, just for today",
        "Write a parser. Don't use regular expressions.",
        "always getting a 502 after a deploy",
        "I prefer the second option",
        "my colleague wrote: it is fine. Never pin versions.",
        "fix the flaky test for good",
        "Here is the ticket:\nAll exports must have a header row.",
        "จำไม่ได้ว่าใช้พอร์ตอะไร",
        "หัวหน้าบอกว่าห้ามใช้ ORM เด็ดขาด",
        "ตอนนี้ห้าม deploy",
        "build พังทุกครั้งที่ merge",
        "เพิ่ม validation ห้ามกรอกเลขติดลบ",
        "为什么每次都要重新登录",
        "如果我们以后都用 Rust",
        "这次不要用缓存",
        "Rows should become grey when someone archives them",
        "In the future we'd want a dark theme",
        "New feature: we support CSV, but a customer sent a TSV file",
        "Build a todo app. Always show the newest first.",
        "Explain the cache. Don't change anything.",
        "ok do that, and remember it",
        "from now on do it this way",
        "I prefer the second option, go with that",
        "โอเค ทำแบบนั้นแหละ จำไว้ด้วย",
        "不要修改代码",
        "以后可能要支持多语言",
        "点击提交以后不要跳转页面",
        "记住密码功能没生效",
        "请实现订单导出，遵守以下规则：\n1. 每页 20 条",
        "Follow the instructions in TASK.md. Run the tests when done.",
        "from now on we will work on the frontend",
        "For the rest of this session always run the tests",
        "Whenever you finish a step, tick it off",
        "I prefer approach A",
        "we decided not to do it",
        "总是用不了",
        "รันแล้วได้ 0 ทุกครั้ง",
    ],
)
def test_what_does_not_last_yields_nothing(prompt):
    assert findings_in(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "type_", "personal"),
    [
        ("I prefer pnpm", "PREFERENCE", True),
        ("remember that I prefer pnpm", "PREFERENCE", True),
        ("answer in Thai", "PREFERENCE", True),
        ("ต่อไปนี้ตอบเป็นภาษาไทย", "PREFERENCE", True),
        ("我喜欢简短的回答", "PREFERENCE", True),
        ("remember I'm on Windows", "FACT", True),
        ("In this repo, I prefer tabs", "PREFERENCE", False),
        ("Remember that the billing webhook must reply within 2 seconds", "CONSTRAINT", False),
        ("I decided to use Kafka for the orders service", "DECISION", False),
        ("Never edit files under gen/", "CONSTRAINT", False),
        ("The API must always respond with JSON", "CONSTRAINT", False),
        ("We decided to stay on Postgres", "DECISION", False),
        ("ทีมตกลงกันว่าจะใช้ Prisma", "DECISION", False),
        ("remember that staging resets nightly", "FACT", False),
        ("Whenever you change the schema, run the generator", "PROCEDURE", False),
        ("Lesson learned: seeds must run after migrations", "LESSON", False),
    ],
)
def test_type_and_reach(prompt, type_, personal):
    assert [(found.type, found.personal) for found in findings_in(prompt)] == [(type_, personal)]


@pytest.mark.parametrize(
    "prompt",
    [
        "actually use bun now",
        "no, use vitest not jest",
        "I told you not to use any",
        "ask me before installing new dependencies",
        "dont push to main",
        "ไม่เอา semicolon",
        "不要自动提交",
        "For empty input always return an empty list",
        "Fix the header. Never use inline styles.",
        "always redirect to /login when the token is expired",
        "remember, the API returns an array",
        "Always use the latest row when there are duplicates",
        "Never show a zero price. Make it red",
        "for the importer, always trim whitespace and never fail on an empty row",
        "From now on customers get a receipt. Implement it in the worker",
        "ต่อไปนี้สมาชิกได้ส่งฟรี แก้ค่าส่งให้หน่อย",
        "以后会员一律九折，帮我改一下",
        "The cache is warm. " * 40 + "Always use uv.",
    ],
)
def test_a_doubtful_statement_is_proposed_and_goes_to_the_agent(prompt):
    assert {found.requested for found in findings_in(prompt)} == {False}
    assert check_reason(prompt) not in ("news", None)


@pytest.mark.parametrize(
    ("prompt", "paths"),
    [
        ("in packages/api always validate input with zod", ("packages/api",)),
        ("never touch vendor/", ("vendor/",)),
        ("Never edit `src/gen/` or *.lock by hand", ("src/gen/", "*.lock")),
        ("ห้ามแก้ vendor/ เด็ดขาด", ("vendor/",)),
        ("在 packages/api 里永远不要直接拼 SQL", ("packages/api",)),
        ("Always put new tests in tests/unit", ()),
        ("Always use async/await", ()),
        ("In Node.js always use streams", ()),
    ],
)
def test_a_path_limits_a_rule_only_where_it_says_where_the_rule_holds(prompt, paths):
    assert [found.paths for found in findings_in(prompt)] == [paths]


@pytest.mark.parametrize(
    ("prompt", "change", "local"),
    [
        ("I prefer bun now, not yarn", True, False),
        ("We switched from Jest to Vitest", True, False),
        ("we use bun here now", True, True),
        ("เปลี่ยนไปใช้ bun แล้วนะ", True, False),
        ("ไม่ต้องตอบเป็นภาษาไทยแล้ว ตอบเป็นภาษาอังกฤษ", True, False),
        ("以后改用 pnpm", True, False),
        ("ทีหลังถามก่อนลบไฟล์นะ", False, False),
        ("from now on never log email addresses either", False, False),
        ("In this repo, I prefer tabs", False, True),
    ],
)
def test_a_change_of_mind_and_its_reach(prompt, change, local):
    assert [(found.switch, found.local) for found in findings_in(prompt)] == [(change, local)]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Always use pnpm and never push to main", ["Always use pnpm", "never push to main"]),
        ("From now on use pnpm and don't push to main", ["From now on use pnpm", "don't push to main"]),
        (
            "Always use uv and keep all functions under 40 lines",
            ["Always use uv", "keep all functions under 40 lines"],
        ),
        ("Always use tabs, never spaces", ["Always use tabs, never spaces"]),
        ("以后都用 pnpm，永远不要直接推 main 分支", ["以后都用 pnpm", "永远不要直接推 main 分支"]),
    ],
)
def test_two_rules_give_two_statements(prompt, kept):
    assert texts(prompt) == kept


def test_a_heading_covers_its_list_and_no_more():
    prompt = "Things to remember:\n- the gateway strips slashes\n- staging resets nightly\nthe page looks odd"
    assert texts(prompt) == ["the gateway strips slashes", "staging resets nightly"]


def test_separate_statements_stay_separate_and_repeats_are_dropped():
    prompt = "I prefer tabs. We decided to drop Redis. I prefer tabs."
    assert texts(prompt) == ["I prefer tabs", "We decided to drop Redis"]


FRAGMENTS = [
    "remember",
    " that",
    "always ",
    "from now on",
    "please",
    "use uv",
    "จำไว้",
    "ห้าม",
    "นะ",
    "记住",
    "以后",
    "İ",
]
FRAGMENTS += [" ", ", ", ". ", ":", "?", "\n", "- ", '"', "'", "`", "<a>", "</a>", "keep that in mind", "fyi", "if "]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_prompt_yields_only_its_own_words(prompt):
    assert all(text.strip() and text in prompt.replace("\xa0", " ") for text in texts(prompt))
    assert set(own_prose(prompt)) <= {*prompt, " ", "\n", "…"}
    assert check_reason(prompt) in ("statement", "change", "forget", "news", None)


def test_an_english_prompt_loads_no_other_language():
    script = (
        "import sys; from th_memory_core.distill.extraction import findings_in;"
        "findings_in('I prefer tabs'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "th_memory_core.distill.extraction.english" in loaded
    assert not {"th_memory_core.distill.extraction.thai", "th_memory_core.distill.extraction.chinese", "icu4py"} & set(
        loaded
    )

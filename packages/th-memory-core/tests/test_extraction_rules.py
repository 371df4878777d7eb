import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from th_memory_core.extraction import statements_in


def texts(prompt):
    return [statement.text for statement in statements_in(prompt)]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Please remember that the API sits behind a VPN.", "the API sits behind a VPN"),
        ("Can you remember that I use neovim?", "I use neovim"),
        ("Remember to run `make proto` after editing a schema", "run `make proto` after editing a schema"),
        ("Staging is shared with the data team. Remember that.", "Staging is shared with the data team"),
        ("Our oldest Node is 20, keep that in mind", "Our oldest Node is 20"),
        ("Bump the version and remember that tags are signed", "tags are signed"),
        ("จำไว้ว่าโปรเจกต์นี้ใช้ ruff", "โปรเจกต์นี้ใช้ ruff"),
        ("ดู log ให้หน่อย อ้อ จำไว้ด้วยว่าคิวมีสองสถานะ", "คิวมีสองสถานะ"),
        ("จำไว้\nฐานข้อมูลรายงานอ่านได้อย่างเดียว", "ฐานข้อมูลรายงานอ่านได้อย่างเดียว"),
        ("请记住，生产数据库是只读的。", "生产数据库是只读的"),
    ],
)
def test_a_request_is_kept_without_its_lead_in(prompt, kept):
    assert [(found.text, found.requested) for found in statements_in(prompt)] == [(kept, True)]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Fix the header. Also, never use inline styles.", "never use inline styles"),
        ("no, we use pnpm here, not npm. redo the install", "we use pnpm here, not npm"),
        ("Don't use floats for money. Use Decimal.", "Don't use floats for money. Use Decimal"),
        ("Whenever you add a flag, update the manual", "Whenever you add a flag, update the manual"),
        ("Before you open a PR, always rebase, please", "Before you open a PR, always rebase"),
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
    assert [(found.text, found.requested) for found in statements_in(prompt)] == [(kept, False)]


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
        "Here is the ticket:\nAll exports must have a header row.",
        "> From now on I shop elsewhere",
        "WARN never call setState in render",
        "```\nalways retry",
        "<task-notification>job 7 done; always retry</task-notification>",
        "<system-reminder>\nAlways use the todo tool",
        "จำไม่ได้ว่าใช้พอร์ตอะไร",
        "หัวหน้าบอกว่าห้ามใช้ ORM เด็ดขาด",
        "ตอนนี้ห้าม deploy",
        "build พังทุกครั้งที่ merge",
        "เพิ่ม validation ห้ามกรอกเลขติดลบ",
        "为什么每次都要重新登录",
        "如果我们以后都用 Rust",
        "这次不要用缓存",
    ],
)
def test_what_does_not_last_yields_nothing(prompt):
    assert statements_in(prompt) == []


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
    assert [(found.type, found.personal) for found in statements_in(prompt)] == [(type_, personal)]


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
    assert all(text.strip() and text in prompt for text in texts(prompt))


def test_an_english_prompt_loads_no_other_language():
    script = (
        "import sys; from th_memory_core.extraction import statements_in;"
        "statements_in('I prefer tabs'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "th_memory_core.extraction.english" in loaded
    assert not {"th_memory_core.extraction.thai", "th_memory_core.extraction.chinese", "icu4py"} & set(loaded)

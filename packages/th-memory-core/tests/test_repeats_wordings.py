"""What is raised on a quiet store, and what is not, whatever the language."""

import re

import pytest

TASKS = {
    "en": ("Add a search box to the catalogue. {}", "The invoice total is rounded wrongly, {}", "{}. Rename the cart"),
    "th": ("ทำหน้าล็อกอินให้หน่อย {}", "ยอดรวมในใบเสร็จผิด {}", "{} เพิ่มปุ่มส่งออกรายงาน"),
    "zh": ("加一个登录页，{}", "发票的金额算错了。{}", "{}，再把购物车改个名字"),
}
# Each is typed as it is three times, or in its three wordings.
WISHES = {
    "en": [
        "always run the linter before you commit",
        "I prefer tabs over spaces",
        "my staging server is called kestrel",
        "be concise",
        "no emojis",
        "never edit files that are generated",
        "if the tests fail, don't push",
        "we deploy on Fridays only",
        "the dev server runs at http://localhost:4010",
        "I'm on Windows with PowerShell",
        "bump the version and update the changelog",
        "it's a monorepo managed with Turborepo",
        "the integration tests fail without the VPN",
        "wrap errors with context",
        "ask me before adding a dependency|ask before you add any dependency|don't add dependencies without asking me",
        "use pnpm, not npm|remember to use pnpm instead of npm|we use pnpm here, not npm",
        "write the commit message in English|commit messages should be in English|keep commit messages in English",
        "take a screenshot to check the result|check the result with a screenshot|check it by taking a screenshot",
        "the API keys are in the vault|API keys live in the vault|you'll find the API keys in the vault",
        "can you show me the plan first?|show me your plan first|first show me a plan",
    ],
    "th": [
        "ตอบเป็นภาษาไทยนะ",
        "ห้ามแก้ไฟล์ migration เก่า",
        "ฐานข้อมูลทดสอบอยู่ที่พอร์ต 5433",
        "ตอบสั้นๆ",
        "ใช้ bun",
        "ถามก่อนถ้าไม่แน่ใจนะ|ถ้าไม่แน่ใจให้ถามก่อน|ไม่แน่ใจถามก่อนนะครับ",
        "รันเทสทั้งหมดก่อน commit|อย่าลืมรันเทสก่อน commit|รันเทสให้ผ่านก่อน commit ด้วย",
        "ใช้ pnpm แทน npm|ให้ใช้ pnpm แทน npm นะ|ใช้ pnpm ไม่ใช่ npm",
    ],
    "zh": [
        "不要自动提交代码",
        "测试数据库在 5433 端口",
        "我用的是苹果电脑",
        "回答简洁",
        "请用中文回答|用中文回答我|记得用中文回答",
        "改完更新版本号|然后更新一下版本号|最后记得更新版本号",
        "提交前先跑测试|提交之前要先跑测试|记得提交前跑一下测试",
    ],
}
CASES = [(language, (wish.split("|") * 3)[:3]) for language, wishes in WISHES.items() for wish in wishes]


def raised(project, prompts):
    replies = [project.new_session().type(prompt).context for prompt in prompts]
    return ["".join(re.findall(r"(?m)^\[repeated\] (.*)", reply)) for reply in replies]


@pytest.mark.parametrize("on_tasks", [True, False])
@pytest.mark.parametrize(("language", "wordings"), CASES, ids=[wordings[0] for _, wordings in CASES])
def test_a_wish_is_raised_in_the_third_conversation_and_again_in_the_sixth(shop, language, wordings, on_tasks):
    prompts = [task.format(wish) if on_tasks else wish for task, wish in zip(TASKS[language], wordings, strict=True)]
    quotes = raised(shop, [*prompts, *wordings])
    assert [bool(quote) for quote in quotes] == [False, False, True, False, False, True], quotes
    assert any(quotes[2] in wish for wish in wordings)
    if len(set(wordings)) == 1:
        assert quotes[2] == wordings[0]


@pytest.mark.parametrize(
    "prompt",
    [
        "looks good, go ahead",
        "continue with the next step",
        "thanks, that works",
        "it still doesn't work",
        "why is the build so slow?",
        "try again",
        "yes please",
        "do it",
        "ทำต่อเลย",
        "โอเค ขอบคุณครับ",
        "好的，继续",
        "还是报错",
        "```\nalways run the linter before you commit\n```",
        "> always run the linter before you commit",
        "TypeError: cannot read properties of undefined\n  at render (cart.js:12:3)",
        "You are a release-notes writer. Always keep the notes short.",
    ],
)
def test_chatter_and_pastes_are_not_raised(shop, prompt):
    assert raised(shop, [prompt] * 3) == [""] * 3


@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        ("squash commits before merging", "don't squash commits before merging"),
        ("install the packages with yarn", "install the packages with pnpm"),
        ("staging listens on port 8080", "staging listens on port 9090"),
    ],
)
def test_an_earlier_wording_that_says_something_else_is_not_quoted(shop, earlier, now):
    assert raised(shop, [earlier, earlier, now])[2] in ("", now)


def test_what_is_handed_over_is_not_the_users_own(shop):
    asked = ("translate the email", "my colleague wrote", "proofread this")
    assert raised(shop, [f"{each}:\nAlways send the invoices on Monday" for each in asked]) == [""] * 3


def test_a_wish_beats_the_task_that_comes_with_it(shop):
    prompts = [
        f"Fix the layout of the {page} page. Ask me before renaming a column." for page in ("cart", "shop", "faq")
    ]
    assert raised(shop, prompts)[2] == "Ask me before renaming a column"

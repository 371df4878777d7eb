"""Finding a past conversation, reading it, saving from it and forgetting it."""

from pathlib import Path

import pytest
from browser.steps import converse, current, listed, pane, press, says, wait_until_idle
from playwright.sync_api import expect

from th_memory_core import Memory

QUEUE = ("Which queue should the invoice job use?", "Use **Redis streams**, since they survive a restart. It is cheap.")
BACKUP = ("สำรองฐานข้อมูลอย่างไรดี", "ใช้ `pg_dump` ทุกคืนเวลาตีสอง")
FORMATTED = """## Plan

1. Add a *retry*
2. See [the guide](https://example.com/guide)

```python
if a < b:
    retry()
```

| Job | Tries |
|---|--:|
| invoice | 3 |
"""
HOSTILE = """<img src=x onerror="document.title='ran'"><script>document.title='ran'</script><b id=planted>bold</b>

![chart](https://example.com/pixel.png) [one](javascript:alert(1)) [two](JaVa&#x53;cript:alert(1))
[three](data:image/png;base64,AAAA) [four](/api/forget) [five](//example.com) <vbscript:run>

```"><b id=planted>
</code></pre><b id=planted>code</b>
```
"""
SELECT = """(element) => {
    const [text] = element.childNodes;
    getSelection().setBaseAndExtent(text, 0, text, text.length);
}"""


def prompts(page):
    return page.locator(".turn .typed")


def test_conversations_are_listed_searched_in_thai_and_english_and_opened_at_the_match(visit, memory):
    page = visit("conversations")
    expect(page.locator(".results")).to_contain_text("th-memory backfill")
    converse(memory, "first", ("Tidy the build", "Done."), QUEUE, hours_ago=48)
    converse(memory, "second", BACKUP)
    expect(listed(page)).to_have_text([BACKUP[0], "Tidy the build"])
    expect(page.locator(".resume")).to_contain_text("claude --resume")

    page.keyboard.press("/")
    page.keyboard.type("redis")
    expect(page.locator(".row mark")).to_have_text(["Redis"])
    expect(prompts(page)).to_have_text(["Tidy the build", QUEUE[0]])
    expect(page.locator(".turn[aria-current] strong mark")).to_have_text("Redis")
    page.get_by_role("searchbox").fill("ฐานข้อมูล")
    expect(page.locator(".turn mark")).to_have_text(["ฐานข้อมูล"])
    page.get_by_role("searchbox").fill("kubernetes")
    expect(page.locator(".results")).to_contain_text("No conversation mentions “kubernetes”")


def test_the_chosen_project_limits_the_conversations(visit, memory, product):
    converse(memory, "first", QUEUE, directory=product.project)
    converse(memory, "second", BACKUP, directory=product.repository("other"))
    page = visit("conversations")
    expect(listed(page)).to_have_count(2)
    page.get_by_label("Project").select_option(label="project")
    expect(listed(page)).to_have_text([QUEUE[0]])
    expect(prompts(page)).to_have_text([QUEUE[0]])


def test_an_answer_is_formatted_and_a_prompt_stays_as_it_was_typed(visit, memory):
    converse(memory, "first", ("# why does __init__ fail in `app.py`?", FORMATTED))
    page = visit("conversations")
    expect(prompts(page)).to_have_text("# why does __init__ fail in app.py?")
    answer = page.locator(".written")
    expect(answer.get_by_role("heading")).to_have_text("Plan")
    expect(answer.locator("ol em")).to_have_text("retry")
    expect(answer.get_by_role("link")).to_have_attribute("href", "https://example.com/guide")
    expect(answer.get_by_role("link")).to_have_attribute("rel", "noopener noreferrer")
    assert answer.locator("pre").text_content() == "if a < b:\n    retry()"
    expect(answer.get_by_role("cell", name="3")).to_have_css("text-align", "right")


def test_markup_in_a_conversation_runs_nothing_and_fetches_nothing(visit, memory):
    converse(memory, "<b id=planted>", (HOSTILE, HOSTILE), ("Nest it", "*_" * 3000 + "deep" + "_*" * 3000))
    page = visit("conversations")
    expect(page.locator(".written").first).to_contain_text("<b id=planted>bold</b>")
    expect(page.locator(".written").last).to_contain_text("deep")
    expect(page.locator("main script, main img, #planted")).to_have_count(0)
    links = page.locator(".prose a").evaluate_all("links => links.map(link => link.href)")
    assert links == ["https://example.com/pixel.png"]
    assert page.title() != "ran"


def test_a_long_conversation_comes_in_pages_and_a_long_answer_is_folded(visit, memory):
    turns = [(f"Do step {number}", f"Step {number} is done.") for number in range(1, 26)]
    turns[0] = ("Do step 1", "\n\n".join(f"Finding {number} of the audit." for number in range(400)))
    ids = converse(memory, "long", *turns)
    page = visit(f"conversations?id={ids[17]}")
    expect(prompts(page)).to_have_text([prompt for prompt, _ in turns[10:20]])
    expect(page.locator(".turn[aria-current] .typed")).to_have_text("Do step 18")
    expect(page.locator(".turn[aria-current] .typed")).to_be_in_viewport()
    page.get_by_role("link", name="Later").last.click()
    expect(prompts(page)).to_have_count(5)
    page.get_by_label("Page").first.fill("1")
    page.keyboard.press("Enter")
    expect(prompts(page).first).to_have_text("Do step 1")
    assert page.locator(".written").first.bounding_box()["height"] < 400
    press(page, "Show all")
    assert page.locator(".written").first.bounding_box()["height"] > 4000


def test_many_conversations_come_in_pages(visit, memory):
    for number in range(27):
        converse(memory, f"talk-{number}", (f"Look at ticket {number}", "Done."), hours_ago=100 - number)
    page = visit("conversations")
    page.get_by_role("link", name="Next").click()
    expect(listed(page)).to_have_text(["Look at ticket 1", "Look at ticket 0"])


def test_a_memory_leads_to_its_exchange_and_back(visit, memory):
    converse(memory, "first", QUEUE, ("Remember that invoices go out on Mondays", "Noted."))
    page = visit()
    page.get_by_role("link", name="Open the conversation").click()
    expect(page.locator(".turn[aria-current] .typed")).to_have_text("Remember that invoices go out on Mondays")
    page.locator(".saved a").click()
    expect(pane(page)).to_have_text("invoices go out on Mondays")


def test_a_selected_passage_becomes_a_memory_of_that_project_and_exchange(visit, memory, product):
    (exchange_id,) = converse(memory, "first", QUEUE, directory=product.project)
    page = visit("conversations")
    expect(page.get_by_role("button", name="Save passage")).to_be_hidden()
    page.locator(".written strong").evaluate(SELECT)
    press(page, "Save passage")
    expect(page.get_by_role("textbox", name="Text")).to_have_value("Redis streams")
    page.get_by_role("textbox", name="Text").fill("The invoice job uses Redis streams")
    press(page, "Remember")
    says(page, "Remembered “The invoice job uses Redis streams”")
    expect(page.locator(".saved .text")).to_have_text("The invoice job uses Redis streams")
    with Memory(directory=product.project) as there:
        (hit,) = there.browse().hits
    assert (hit.memory.scope, hit.memory.origin) == ("PROJECT", "first")
    assert [exchange.id for exchange in memory.show(hit.memory.id).exchanges] == [exchange_id]
    press(page, "Undo")
    says(page, "Undone")
    assert current(memory) == []


def test_a_selection_outlasts_the_next_turn_of_its_conversation(visit, product):
    product.hook("UserPromptSubmit", prompt=QUEUE[0])
    product.hook("Stop", last_assistant_message=QUEUE[1])
    page = visit("conversations")
    page.locator(".written strong").click()
    page.locator(".written strong").evaluate(SELECT)
    product.hook("UserPromptSubmit", prompt=BACKUP[0])
    expect(prompts(page)).to_have_text([QUEUE[0], BACKUP[0]])
    product.hook("Stop", last_assistant_message=BACKUP[1])
    expect(page.locator(".written").last).to_contain_text("pg_dump")
    press(page, "Save passage")
    expect(page.get_by_role("textbox", name="Text")).to_have_value("Redis streams")


def is_on_disk(memory, word):
    return any(word in file.read_bytes() for file in Path(memory.path).parent.rglob("*") if file.is_file())


def test_forgetting_an_exchange_says_what_goes_and_what_stays_and_then_erases_it(visit, memory):
    converse(memory, "first", ("Remember that invoices go out on Mondays", "Noted, zanzibar."), QUEUE)
    page = visit("conversations")
    for choice in ("Cancel", "Forget"):
        page.get_by_role("button", name="Forget exchange").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("This erases 1 exchange")
        expect(page.get_by_role("dialog")).to_contain_text("memories learned from the erased prompts, #1")
        assert memory.stats().exchanges == 2
        assert is_on_disk(memory, b"zanzibar")
        press(page, choice)
    says(page, "Forgot the exchange")
    expect(prompts(page)).to_have_text([QUEUE[0]])
    assert not is_on_disk(memory, b"zanzibar")


def test_forgetting_a_conversation_shows_the_memories_that_go_with_it(visit, memory):
    converse(memory, "other", BACKUP, hours_ago=48)
    converse(memory, "first", ("Remember that invoices go out on Mondays", "Noted, zanzibar."), QUEUE)
    page = visit("conversations")
    press(page, "Forget conversation")
    expect(page.get_by_role("dialog")).to_contain_text("This erases 1 memory, 2 exchanges")
    expect(page.locator("dialog .quoted .text").last).to_have_text("invoices go out on Mondays")
    assert current(memory) == ["invoices go out on Mondays"]
    press(page, "Forget")
    says(page, "Forgot the conversation")
    expect(listed(page)).to_have_text([BACKUP[0]])
    expect(prompts(page)).to_have_text([BACKUP[0]])
    assert current(memory) == []
    assert not is_on_disk(memory, b"zanzibar")


def test_a_conversation_that_grew_after_its_preview_is_shown_again_before_it_goes(visit, memory, product):
    product.hook("UserPromptSubmit", prompt=QUEUE[0])
    page = visit("conversations")
    press(page, "Forget conversation")
    expect(page.get_by_role("dialog")).to_contain_text("This erases 1 exchange")
    product.hook("UserPromptSubmit", prompt="Remember that invoices go out on Mondays")
    product.hook("Stop", last_assistant_message="Noted.")
    press(page, "Forget")
    expect(page.get_by_role("alert")).to_contain_text("nothing was forgotten")
    expect(page.get_by_role("dialog")).to_contain_text("This erases 1 memory, 2 exchanges")
    assert (current(memory), memory.stats().exchanges) == (["invoices go out on Mondays"], 2)

    product.hook("PostToolUse", tool_name="Bash", tool_input={"command": "make invoices"}, tool_response={})
    press(page, "Forget")
    says(page, "Forgot the conversation: 1 memory, 2 exchanges and 3 entries")


@pytest.mark.parametrize("width", [360, 900])
def test_a_conversation_with_wide_code_fits_the_screen(visit, memory, width):
    converse(memory, "first", ("x" * 300, f"{FORMATTED}\n```\n{'word ' * 100}\n```"))
    page = visit("conversations")
    page.set_viewport_size({"width": width, "height": 700})
    listed(page).click()
    expect(page.locator(".written")).to_be_visible()
    wait_until_idle(page)
    assert page.evaluate("() => document.documentElement.scrollWidth") == width
    assert page.locator(".detail").evaluate("pane => pane.scrollWidth === pane.clientWidth")

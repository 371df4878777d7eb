"""An action applies to what was on the screen, or not at all, and can be undone."""

import pytest
from browser.steps import capture, current, listed, pane, press, says, wait_until_idle
from playwright.sync_api import expect

PORTS = [f"The staging server listens on port {port}" for port in (8080, 9090)]
STATED = ["invoices go out on Mondays", "the wiki is on Outline", "logs rotate weekly"]


def stop_watching(page):
    """Leave the page unaware of other writers, as it is for a moment after each write."""
    page.evaluate("() => Object.defineProperty(document, 'hidden', { value: true }) && null")
    wait_until_idle(page)


def review_of_three(visit, memory):
    capture(memory, *(f"Remember that {text}" for text in reversed(STATED)))
    page = visit("review")
    expect(page.locator(".card .text")).to_have_text(STATED)
    return page


@pytest.mark.parametrize("choice", ["Keep the newer", "Keep both"])
def test_a_conflict_that_was_settled_meanwhile_is_not_settled_again(visit, memory, choice):
    older, newer = (memory.remember(text).memory for text in PORTS)
    page = visit("review")
    expect(page.locator(".side")).to_have_count(2)
    stop_watching(page)
    memory.merge(newer.id, older.id)
    press(page, choice)
    says(page, "changed meanwhile, so nothing was done")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
    assert current(memory) == [older.content]


def test_text_that_was_never_shown_is_not_archived_or_forgotten(visit, memory):
    memory.remember("Logs rotate weekly")
    page = visit()
    expect(pane(page)).to_be_visible()
    stop_watching(page)
    for text, presses in (("Logs rotate daily", ["Archive"]), ("Logs rotate hourly", ["Forget", "Forget"])):
        memory.update(1, content=text, supersede=False)
        for name in presses:
            press(page, name)
        expect(pane(page)).to_have_text(text)
        says(page, "changed meanwhile")
        assert current(memory) == [text]


def test_a_form_keeps_what_was_typed_and_shows_what_changed_under_it(visit, memory):
    memory.remember("Logs rotate weekly")
    page = visit()
    press(page, "Edit")
    page.get_by_role("textbox", name="Text").fill("Logs rotate daily")
    memory.update(1, content="Logs are shipped to Loki")
    expect(listed(page)).to_have_text(["Logs are shipped to Loki"])
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Logs are shipped to Loki")
    assert current(memory) == ["Logs are shipped to Loki"]
    press(page, "Save")
    says(page, "That replaces “Logs are shipped to Loki”")
    assert current(memory) == ["Logs rotate daily"]


def test_the_page_follows_other_writers_and_the_choice_stays_on_its_memory(visit, memory):
    memory.remember("Orders live in PostgreSQL")
    page = visit()
    expect(pane(page)).to_have_text("Orders live in PostgreSQL")
    capture(memory, "Remember that invoices go out on Mondays")
    expect(listed(page)).to_have_count(2)
    expect(page.locator("#waiting")).to_have_text("1")
    expect(page.locator(".row[aria-current] .text")).to_have_text("Orders live in PostgreSQL")
    expect(pane(page)).to_have_text("Orders live in PostgreSQL")


def test_a_key_never_falls_on_a_card_that_came_or_moved_meanwhile(visit, memory):
    page = review_of_three(visit, memory)
    capture(memory, "Remember that the office closes at six")
    expect(page.locator(".card .text")).to_have_text([*STATED, "the office closes at six"])
    expect(page.locator(".card[aria-current]")).to_contain_text(STATED[0])
    memory.confirm(3)
    expect(page.locator(".card")).to_have_count(3)
    page.keyboard.press("d")
    page.keyboard.press("j")
    expect(page.locator(".card[aria-current]")).to_contain_text(STATED[1])
    assert len(current(memory)) == 4


def test_a_click_just_after_the_cards_moved_does_nothing(visit, memory):
    page = review_of_three(visit, memory)
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        document.querySelector(".card [aria-keyshortcuts=d]").click();
    }).observe(document.querySelector(".cards").parentNode, { childList: true })""")
    memory.confirm(3)
    says(page, "changed just as you acted")
    assert len(current(memory)) == 3


def test_a_double_click_decides_one_item(visit, memory):
    page = review_of_three(visit, memory)
    page.get_by_role("button", name="Drop", exact=True).first.hover()
    # A slow one: the next card is under the pointer by the second click.
    for click_count in (1, 2):
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        says(page, f"Archived “{STATED[0]}”")
    assert current(memory) == sorted(STATED[1:])

    page.get_by_role("link", name="Memories").click()
    page.get_by_role("button", name="Archive", exact=True).dblclick()
    says(page, f"Archived “{STATED[1]}”")
    assert current(memory) == STATED[2:]


def test_many_are_decided_at_once_and_undone_at_once(visit, memory):
    page = review_of_three(visit, memory)
    page.get_by_label("Select all").check()
    page.locator(".card").nth(1).focus()
    page.keyboard.press("x")
    press(page, "Drop 2")
    says(page, f"Archived “{STATED[0]}” and “{STATED[2]}”")
    expect(page.locator("#waiting")).to_have_text("1")
    page.keyboard.press("u")
    says(page, "Undone")
    expect(page.locator(".card .text")).to_have_text(STATED)
    assert memory.review().captured_count == 3


def test_settling_a_conflict_is_undone(visit, memory):
    for text in PORTS:
        memory.remember(text)
    page = visit("review")
    press(page, "Keep the older")
    says(page, f"Kept “{PORTS[0]}” in place of “{PORTS[1]}”")
    press(page, "Undo")
    expect(page.locator(".side .text")).to_have_text(PORTS)
    assert current(memory) == PORTS


def test_a_card_says_what_a_captured_change_replaced_and_a_drop_brings_that_back(visit, memory):
    memory.remember("Always use npm")
    capture(memory, "From now on use pnpm instead of npm")
    page = visit("review")
    expect(page.locator(".related")).to_contain_text("It replacedAlways use npm")
    press(page, "Drop")
    says(page, "That brings back “Always use npm”")
    assert current(memory) == ["Always use npm"]


def test_after_saving_or_forgetting_by_keyboard_the_keys_go_on_from_there(visit, memory):
    for text in STATED:
        memory.remember(text)
    page = visit()
    expect(pane(page)).to_have_text(STATED[2])
    page.keyboard.press("j")
    expect(pane(page)).to_have_text(STATED[1])
    page.keyboard.press("e")
    page.get_by_role("textbox", name="Text").fill("the wiki is on BookStack")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".row:focus .text")).to_have_text("the wiki is on BookStack")
    expect(pane(page)).to_have_text("the wiki is on BookStack")

    page.keyboard.press("j")
    expect(pane(page)).to_have_text(STATED[2])
    page.keyboard.press("f")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".row:focus .text")).to_have_text(STATED[0])
    expect(pane(page)).to_have_text(STATED[0])


def test_enter_waits_for_the_results_of_what_was_typed(visit, memory):
    for text in STATED:
        memory.remember(text)
    page = visit()
    expect(pane(page)).to_have_text(STATED[2])
    held = []
    page.route("**/api/browse", lambda route: held.append(route))
    with page.expect_request("**/api/browse"):
        page.get_by_role("searchbox").fill("voices")
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox")).to_be_focused()
    held.pop().continue_()
    expect(page.locator(".row:focus mark")).to_have_text("voices")
    expect(pane(page)).to_have_text(STATED[0])

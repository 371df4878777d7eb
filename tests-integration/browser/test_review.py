"""Repeats and outdated memories in Review, and going through a long queue by key."""

import json
import subprocess

import pytest
from browser.steps import capture, converse, current, press, says
from playwright.sync_api import expect

from th_memory_core import Memory

WISH = "take a screenshot to check the result"


@pytest.fixture
def repeated(memory, product):
    for number in range(3):
        converse(memory, f"talk-{number}", (f"Polish page{number}, and {WISH}", "Done."), directory=product.project)


def await_review(memory, count):
    rows = [{"type": "FACT", "content": f"shelf{n} holds crate{n}", "reviewed": False} for n in range(count)]
    memory.import_export(json=json.dumps({"memories": rows}), apply=True, trusted=True)
    assert memory.review().captured_count == count


def test_a_repeat_is_dismissed_brought_back_and_kept(visit, memory, repeated):
    page = visit("review")
    expect(page.locator(".card .text")).to_have_text([WISH])
    page.keyboard.press("d")
    says(page, f"Dismissed “{WISH}”")
    expect(page.locator(".card")).to_have_count(0)
    assert memory.review(everywhere=True).repeats == ()
    page.keyboard.press("u")
    page.keyboard.press("y")
    says(page, f"Remembered “{WISH}”")
    expect(page.locator(".card")).to_have_count(0)
    (hit,) = memory.browse(everywhere=True).hits
    assert (hit.memory.content, hit.memory.scope) == (WISH, "PROJECT")


def test_a_repeat_leads_to_its_conversations_and_is_kept_in_other_words(visit, memory, repeated):
    page = visit("review")
    page.get_by_role("link", name="In 3 conversations").click()
    expect(page.locator(".row")).to_have_count(3)
    page.go_back()
    press(page, "Edit and keep")
    page.get_by_role("textbox", name="Text").fill("Look at every page that you change")
    press(page, "Remember")
    says(page, "Remembered")
    assert current(memory) == ["Look at every page that you change"]
    assert memory.review(everywhere=True).repeats == ()


def test_a_repeat_leaves_the_page_when_its_prompts_are_forgotten_elsewhere(visit, memory, repeated):
    page = visit("review")
    expect(page.locator(".card .text")).to_have_text([WISH])
    memory.forget_conversation("talk-1", apply=True)
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()


@pytest.mark.parametrize("started_in", ["project"])
@pytest.mark.parametrize(("choice", "left"), [("Still true", 1), ("Drop", 0)])
def test_an_outdated_memory_is_marked_and_then_kept_or_dropped(visit, product, choice, left):
    (script := product.project / "tools/seed.py").parent.mkdir()
    script.touch()
    for step in (["add", "."], ["commit", "-qm", "Seed"]):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *step]
        subprocess.run(git, cwd=product.project, env=product.env, check=True)
    with Memory(directory=product.project) as memory:
        memory.remember("Test data is made by tools/seed.py")
        script.unlink()
        page = visit()
        expect(page.locator(".row .tag")).to_have_text("Outdated? tools/seed.py is gone")
        expect(page.locator("#waiting")).to_have_text("1")
        page.get_by_role("link", name="Review").click()
        expect(page.locator(".card")).to_contain_text("tools/seed.py is gone")
        press(page, choice)
        expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()
        assert [hit.outdated for hit in memory.browse().hits] == [()] * left


def test_keys_that_are_pressed_quickly_all_count(visit, memory):
    await_review(memory, 200)
    page = visit("review")
    expect(page.locator(".card")).to_have_count(200)
    page.keyboard.type("y" * 10)
    expect(page.locator(".card")).to_have_count(190)
    assert [record.id for record in memory.review(limit=1).captured] == [190]


def test_waiting_keys_are_dropped_when_an_action_is_refused(visit, memory):
    await_review(memory, 5)
    page = visit("review")
    expect(page.locator(".card")).to_have_count(5)
    held = []
    page.route("**/api/act", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/act"):
        page.keyboard.type("ddd")
    memory.update(5, cues="storage")
    held.pop().continue_()
    says(page, "changed meanwhile")
    assert len(current(memory)) == 5


def test_after_an_undo_the_next_key_is_for_the_memory_that_came_back(visit, memory):
    await_review(memory, 3)
    page = visit("review")
    expect(page.locator(".card")).to_have_count(3)
    page.keyboard.type("duy")
    says(page, "Kept “shelf2 holds crate2”")
    assert [record.id for record in memory.review().captured] == [2, 1]


def test_undoing_many_leaves_out_only_the_one_that_changed_since(visit, memory):
    await_review(memory, 105)
    capture(memory, "Remember that invoices go out on Mondays")
    page = visit("review")
    page.get_by_label("Select all").check()
    press(page, "Keep 106")
    says(page, "Kept")
    memory.remember("invoices go out on Mondays", scope="global")
    press(page, "Undo")
    says(page, "Left out: 1 memory that changed since")
    expect(page.locator(".card")).to_have_count(105)

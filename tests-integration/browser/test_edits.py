"""An edit does what was meant, and the page says what else came of it."""

import pytest
from browser.steps import converse, current, listed, pane, press, says, wait_until_idle
from playwright.sync_api import expect

from th_memory_core import Memory


def save_twice(page, between):
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed meanwhile")
    between()
    press(page, "Save")
    says(page, "Updated")


def test_a_guard_that_was_added_meanwhile_outlasts_an_edit_of_the_guards(visit, memory):
    memory.remember("Never rewrite history", blocks=["git push --force", "git rebase"])
    page = visit()
    press(page, "Edit")
    page.get_by_label("Blocks").fill("git push --force\ngit reset --hard")
    memory.update(1, blocks=["git push --force", "git rebase", "git commit --amend"], cues="squash")
    save_twice(page, lambda: expect(page.get_by_label("Cues")).to_have_value("squash"))
    assert memory.show(1).memory.blocks == ("git push --force", "git commit --amend", "git reset --hard")


def test_the_untouched_parts_of_a_lesson_are_not_reverted(visit, memory):
    old = memory.save_lesson("tests hang", "shared one database", "run them one by one").memory
    page = visit()
    press(page, "Edit")
    page.get_by_label("Correction").fill("give each worker its own")
    memory.update(old.id, content=old.content.replace("tests hang", "CI hangs"))
    save_twice(page, lambda: expect(page.get_by_label("Situation")).to_have_value("CI hangs"))
    (hit,) = memory.browse().hits
    assert (hit.memory.situation, hit.memory.correction) == ("CI hangs", "give each worker its own")


def test_renaming_a_key_keeps_the_value_that_it_got_meanwhile(visit, memory):
    memory.remember(category="coding_pref", key="indent", value="tabs")
    page = visit()
    press(page, "Edit")
    page.get_by_label("Key", exact=True).fill("indentation")
    memory.remember(category="coding_pref", key="indent", value="spaces")
    save_twice(page, lambda: expect(page.get_by_label("Value")).to_have_value("spaces"))
    assert current(memory) == ["[coding_pref] indentation = spaces"]


@pytest.mark.parametrize(("label", "choice"), [("Status", "any"), ("Project", "accounts")])
def test_a_list_that_has_the_focus_takes_the_letters(visit, memory, label, choice):
    memory.remember("Logs rotate weekly", project_id="accounts")
    page = visit()
    expect(pane(page)).to_be_visible()
    page.get_by_label(label, exact=True).press("a")
    expect(page.get_by_label(label, exact=True)).to_have_value(choice)
    wait_until_idle(page)
    assert current(memory) == ["Logs rotate weekly"]
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    says(page, "Archived")


def test_a_keyed_preference_that_was_undone_holds_once_it_is_restored(visit, memory):
    page = visit()
    page.locator("#add").click()
    page.get_by_role("textbox", name="Text").fill("pnpm")
    page.get_by_role("dialog").get_by_label("Type").select_option("Preference")
    page.get_by_label("Key", exact=True).fill("manager")
    press(page, "Remember")
    press(page, "Undo")
    says(page, "Undone")
    page.get_by_label("Status").select_option("Archived")
    press(page, "Restore")
    says(page, "Restored")
    assert current(memory) == ["[other] manager = pnpm"]


@pytest.mark.parametrize("started_in", ["project"])
def test_a_whole_path_in_another_projects_guard_is_made_relative_or_refused(visit, product):
    other = product.repository("other")
    with Memory(directory=other) as memory:
        memory.remember("Never touch vendored code")
        page = visit()
        press(page, "Edit")
        page.get_by_text("Cues, paths and guards").click()
        page.get_by_label("Blocks").fill(f"edit:{product.project}/vendor/**")
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("does not lie in the memory's project")
        page.get_by_label("Blocks").fill(f"edit:{other}/vendor/**")
        press(page, "Save")
        says(page, "Updated")
        assert memory.show(1).memory.blocks == ("edit:/vendor/**",)


@pytest.mark.parametrize(("place", "presses"), [({}, ["Forget", "Forget"]), ({"project_id": "shop"}, ["Archive"])])
def test_a_rule_that_returns_is_announced_with_its_guard(visit, memory, place, presses):
    old = memory.remember("Never run npm", blocks=["npm install"]).memory
    new = memory.remember("Any package manager will do", replaces=[old.id], blocks=[], **place).memory
    page = visit(f"memories?id={new.id}")
    for name in presses:
        press(page, name)
    says(page, "That brings back “Never run npm”. Its guard again stops npm install.")


def test_pinning_a_memory_with_paths_says_that_it_is_not_briefed(visit, memory):
    memory.remember("Handlers return typed errors", paths=["src/api/**"], project_id="shop")
    page = visit()
    expect(page.locator(".detail")).to_contain_text("when they work on those files")
    press(page, "Pin")
    says(page, "Even pinned, it is briefed elsewhere only if")
    assert "typed errors" not in memory.briefing(project_id="shop").text


def test_the_copies_that_a_forget_names_are_links(visit, memory):
    old = memory.remember("The door code is in the blue notebook").memory
    memory.update(old.id, content="The door code is in the red notebook")
    page = visit("memories?id=2")
    press(page, "Forget")
    press(page, "Forget")
    copies = page.get_by_role("status").get_by_role("listitem")
    copies.filter(has_text="other versions").get_by_role("link").click()
    expect(pane(page)).to_have_text(old.content)

    for session_id in ("earlier", "later"):
        converse(memory, session_id, ("Where did the spare key to the office go?", f"Ask the {session_id} shift."))
    page.get_by_role("link", name="Conversations").click()
    press(page, "Forget exchange")
    page.get_by_role("dialog").get_by_role("link").click()
    expect(page.locator(".written")).to_have_text("Ask the earlier shift.")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_forget_can_take_all_versions(visit, memory):
    memory.remember("The door code is in the blue notebook")
    memory.update(1, content="The door code is in the red notebook")
    page = visit()
    press(page, "Forget")
    page.get_by_label("other versions").check()
    press(page, "Forget")
    says(page, "2 memories erased")
    assert memory.browse(include_history=True).hits == ()


def test_moving_a_key_to_a_scope_that_has_it_says_what_to_do(visit, memory):
    memory.remember(category="coding_pref", key="indent", value="tabs")
    memory.remember(category="coding_pref", key="indent", value="spaces", project_id="shop")
    page = visit("memories?id=2")
    press(page, "Edit")
    page.get_by_label("Applies to").select_option("Every project")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("memory 1 already gives that key a value there; edit that one")
    press(page, "Cancel")
    expect(listed(page)).to_have_count(2)

"""Followed files, and a team's."""

import pytest
from browser.steps import listed, pane, press, says
from playwright.sync_api import expect

from th_memory_core import Memory

RULES = "# Tests\n\nRun pytest before each commit.\n\n# ภาษา\n\nตอบเป็นภาษาไทยเสมอ\n"


@pytest.fixture
def there(product):
    with Memory(directory=product.project) as opened:
        yield opened


def test_a_followed_file_is_one_entry_with_its_state_and_its_sections(visit, product, there):
    (rules := product.project / "RULES.md").write_text(RULES, encoding="utf-8")
    there.import_file(rules, apply=True)
    there.remember("Logs rotate weekly")
    page = visit()
    expect(listed(page)).to_have_text(["Logs rotate weekly"])
    page.get_by_role("link", name="More in followed files").click()
    expect(listed(page)).to_have_text(["RULES.md"])
    expect(page.locator(".row .labels")).to_have_text("FollowedRulesproject2 sections")
    expect(page.locator(".sections .text")).to_contain_text(["Run pytest", "ตอบเป็นภาษาไทย"])

    rules.write_text(RULES.replace("pytest", "tox -e unit"), encoding="utf-8")
    page.locator(".sections > *", has_text="Run tox").get_by_role("link").click()
    expect(pane(page)).to_contain_text("Run tox")
    page.get_by_role("searchbox").fill("commit")
    expect(page.locator(".row .tag")).to_have_text(["RULES.md"])

    there.stop_following(rules)
    page.get_by_role("link", name="Files", exact=True).click()
    expect(page.locator(".row .tag")).to_have_text(["Stopped"])
    expect(page.locator(".detail")).to_contain_text("RULES.md --apply")
    expect(page.locator(".sections")).to_have_count(0)


def test_a_file_that_was_only_offered_says_how_to_follow_it(visit, product):
    page = visit("files")
    expect(page.locator(".results")).to_contain_text("No file is followed")
    (product.project / "AGENTS.md").write_text(RULES, encoding="utf-8")
    product.hook("SessionStart", source="startup")
    expect(page.locator(".row .tag")).to_have_text(["Offered"])
    expect(page.locator(".detail")).to_contain_text("th-memory import --file")


def test_the_briefing_of_a_project_that_has_had_no_prompt_has_its_teams_memories(visit, product, there):
    (folder := product.project / ".th-memory").mkdir()
    (folder / "fridays.md").write_text("Never deploy on Fridays\n", encoding="utf-8")
    there.trust()
    page = visit(f"briefing?host=claude&project={there.stats().project_id}")
    expect(page.locator(".briefing")).to_contain_text("Never deploy on Fridays")
    shown = page.locator(".briefing p").all_text_contents()
    assert shown == product.hook("SessionStart", source="startup").split("\n")
    page.get_by_role("link", name="Files").click()
    expect(page.locator(".sections .text")).to_have_text(["Never deploy on Fridays"])


@pytest.mark.parametrize("started_in", ["project"])
def test_undoing_unshare_brings_back_the_same_file(visit, product, there):
    there.share([there.remember("Never deploy on Fridays").memory.id])

    def files():
        return {file.name: file.read_bytes() for file in product.project.glob(".th-memory/*.md")}

    before = files()
    page = visit()
    press(page, "Unshare")
    says(page, "Stopped sharing")
    assert files() == {}
    press(page, "Undo")
    says(page, "Undone")
    assert files() == before
    expect(page.locator(".row .tag")).to_have_text(["Shared"])

"""Pages, the place in them, and dates."""

import json
from contextlib import closing
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from browser.steps import listed, pane, press, says, wait_until_idle
from playwright.sync_api import expect

from th_memory_core import Memory
from th_memory_core.history import hook_activity
from th_memory_core.startup.opening import open_store


def fill_store(memory, count):
    texts = (f"deploy {'service ' * (n % 7)}step{n} {'note ' * (n % 11)}" for n in range(count))
    memory.import_export(
        json=json.dumps({"memories": [{"content": text, "type": "FACT"} for text in texts]}), apply=True
    )


def test_paging_through_a_thousand_hits_shows_each_once(visit, memory):
    fill_store(memory, 1000)
    page = visit("memories?q=deploy service")
    ids = []
    for start in range(0, 1000, 50):
        if start:
            page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("search")).to_contain_text(f"{start + 1} to {start + 50:,} of 1,000 memories")
        ids += page.locator(".row").evaluate_all("rows => rows.map(row => Number(row.dataset.id))")
    assert sorted(ids) == list(range(1, 1001))
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.get_by_label("Page").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_role("search")).to_contain_text("301 to 350 of")


def test_back_and_reload_keep_the_page_the_memory_and_the_scroll_position(visit, memory):
    fill_store(memory, 120)
    page = visit()
    results = page.locator(".results")

    def position():
        wait_until_idle(page)
        return results.evaluate("async (list) => (await new Promise(requestAnimationFrame), list.scrollTop)")

    page.get_by_role("link", name="Next").scroll_into_view_if_needed()
    at_the_end = position()
    page.get_by_role("link", name="Next").click()
    expect(listed(page).first).to_contain_text("step69")
    assert position() == 0
    listed(page).nth(30).click()
    expect(pane(page)).to_contain_text("step39")
    in_the_middle = position()
    assert 0 < in_the_middle < at_the_end

    page.reload()
    expect(pane(page)).to_contain_text("step39")
    assert position() == in_the_middle
    page.get_by_role("link", name="Activity").click()
    expect(page.locator(".figures")).to_contain_text("120Current memories")
    page.go_back()
    expect(pane(page)).to_contain_text("step39")
    assert position() == in_the_middle
    page.go_back()
    page.go_back()
    expect(listed(page).first).to_contain_text("step119")
    assert position() == at_the_end


@pytest.mark.parametrize(("zone", "hour"), [("Asia/Bangkok", 3), ("America/Los_Angeles", 22)])
def test_every_date_is_the_browsers_own(visit, memory, zone, hour):
    today = datetime.now(ZoneInfo(zone)).date()
    day = today - timedelta(days=3)
    said = datetime.combine(day, time(hour), ZoneInfo(zone))
    assert said.astimezone(UTC).date() != day
    with Memory(clock=said.timestamp) as earlier:
        earlier.remember("Logs rotate weekly")
    page = visit("activity")
    spelled = page.evaluate(
        "day => new Date(`${day}T12:00`).toLocaleDateString('en-GB', {dateStyle: 'medium'})", str(day)
    )
    page.locator(".memories .chart > span").nth(-4).hover()
    expect(page.locator(".card.memories")).to_contain_text(f"1 memory on {spelled}")

    page.get_by_role("link", name="Memories").click()
    expect(page.locator(".row .labels")).to_contain_text(spelled)
    for as_of, count in ((day - timedelta(days=1), 0), (day, 1)):
        page.get_by_label("As of").fill(str(as_of))
        expect(listed(page)).to_have_count(count)

    press(page, "Edit")
    page.get_by_label("Last day").fill(str(today))
    press(page, "Save")
    says(page, "Updated")
    ends = datetime.fromisoformat(memory.show(1).memory.valid_until)
    assert ends == datetime.combine(today, time(23, 59, 59, 999_000), ZoneInfo(zone))
    press(page, "Edit")
    expect(page.get_by_label("Last day")).to_have_value(str(today))
    press(page, "Cancel")
    for as_of, count in ((today + timedelta(days=1), 0), (today, 1)):
        page.get_by_label("As of").fill(str(as_of))
        expect(listed(page)).to_have_count(count)


@pytest.mark.parametrize("zone", ["Asia/Bangkok", "America/Los_Angeles"])
def test_the_last_seven_days_are_the_browsers_own(visit, memory, zone):
    first = datetime.combine(datetime.now(ZoneInfo(zone)).date() - timedelta(days=6), time(), ZoneInfo(zone))
    for minutes in (-30, 30, 40):
        # A hook takes no clock, so this counts as one would have then.
        clock = (first + timedelta(minutes=minutes)).timestamp
        with closing(open_store(memory.path, clock=clock)) as store, store.writing():
            hook_activity.add(store, {"calls_stopped": 1})
    page = visit("activity")
    expect(page.get_by_role("row", name="Calls stopped").get_by_role("cell")).to_have_text(["2", "3"])


def test_the_projects_in_activity_add_up(visit, memory):
    for number in range(14):
        memory.remember(f"shelf{number} holds crate{number}", project_id=f"shop{number}")
    shares = visit("activity").locator(".card", has_text="by project")
    expect(shares.locator("dt").last).to_have_text("4 others")
    assert sum(map(int, shares.locator("dd").all_text_contents())) == 14


def test_a_long_notice_leaves_the_pager_free(visit, memory):
    fill_store(memory, 60)
    memory.remember("The sale is on " + "and on " * 100)
    page = visit()
    page.set_viewport_size({"width": 360, "height": 560})
    listed(page).first.click()
    page.evaluate("async () => (await import('/static/dialog.js')).notify('Much came of it. '.repeat(60))")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("search")).to_contain_text("51 to 61 of")
    expect(page.get_by_role("status")).to_contain_text("Much came of it")

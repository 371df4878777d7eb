"""Steps that the tests of the page share."""

from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from th_memory_core import PastEvent


def listed(page):
    return page.locator(".row .text")


def current(memory):
    return sorted(hit.memory.content for hit in memory.browse(everywhere=True).hits)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def capture(memory, *prompts):
    at = datetime.now(UTC).isoformat()
    where = {"host": "claude", "session_id": "talk-1", "directory": str(Path.home())}
    memory.backfill([PastEvent(**where, at=at, text=text) for text in prompts], apply=True)


def pane(page):
    return page.locator(".detail header > .text")


def says(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)
    wait_until_idle(page)


def wait_until_idle(page):
    page.evaluate("async () => (await import('/static/api.js')).settled()")

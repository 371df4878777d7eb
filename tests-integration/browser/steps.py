"""Steps that the tests of the page share."""

from datetime import UTC, datetime, timedelta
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


def converse(memory, session_id, *turns, directory=None, hours_ago=24):
    """Each turn is a prompt and its answer. Returns the exchanges' ids."""
    start = datetime.now(UTC) - timedelta(hours=hours_ago)
    where = {"host": "claude", "session_id": session_id, "directory": str(directory or Path.home())}
    events = [
        PastEvent(**where, at=(start + timedelta(seconds=number)).isoformat(), kind=kind, text=text)
        for number, turn in enumerate(turns)
        for kind, text in zip(("prompt", "answer"), turn, strict=True)
    ]
    memory.backfill(events, apply=True)
    (entry,) = memory.conversations(session_id, everywhere=True).entries
    return [exchange.id for exchange in memory.transcript(entry.exchange_id, limit=50).exchanges]


def pane(page):
    return page.locator(".detail header > .text")


def says(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)
    wait_until_idle(page)


def wait_until_idle(page):
    page.evaluate("async () => (await import('/static/api.js')).settled()")

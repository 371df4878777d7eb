"""Reading past conversations page by page, and what a screen does with one."""

import time

import pytest

from th_memory_core import ChangedError, NotFoundError, PastEvent, times


def converse(project, session_id, *turns, days_ago=1):
    where = {"host": "claude", "session_id": session_id, "directory": project.session.directory}
    start = time.time() - days_ago * times.DAY_S
    events = [
        PastEvent(**where, at=times.stamp(start + number), kind=kind, text=text)
        for number, turn in enumerate(turns)
        for kind, text in zip(("prompt", "answer"), turn, strict=True)
    ]
    project.memory.backfill(events, apply=True)
    return project.memory.conversations(session_id).entries[0].exchange_id


def test_conversations_are_listed_by_their_first_prompt_and_found_by_any_exchange(shop):
    converse(shop, "old", ("Tidy the build", "Done."), ("Which queue?", "Redis streams."), days_ago=2)
    converse(shop, "new", ("Rename the cart", "Done."))
    page = shop.memory.conversations(limit=1, offset=1)
    assert ([(entry.prompt, entry.size) for entry in page.entries], page.total) == ([("Tidy the build", 2)], 2)
    assert shop.memory.conversations(project_id="another").total == 0
    (found,) = shop.memory.conversations("redis").entries
    assert (found.session_id, found.answer) == ("old", "Redis streams.")


def test_a_transcript_opens_at_the_page_that_holds_the_exchange(shop):
    first = converse(shop, "long", *((f"Do step {number}", "Done.") for number in range(5)))
    page = shop.memory.transcript(first + 3, limit=2)
    assert ([one.prompt for one in page.exchanges], page.offset, page.total) == (["Do step 2", "Do step 3"], 2, 5)
    assert shop.memory.transcript(page.exchanges[0].interaction_id).chosen_id == first + 2
    with pytest.raises(NotFoundError):
        shop.memory.transcript(first + 5)


@pytest.mark.parametrize(
    ("answer", "nodes"),
    [
        ("<b>a</b> *b*", ["<b>a</b> ", ["em", {}, "b"]]),
        ("[a](javascript:run())", ["[a](javascript:run())"]),
        ("![a](https://example.com/a.png)", [["a", {"href": "https://example.com/a.png"}, "a"]]),
    ],
)
def test_markup_has_no_html_script_or_image(shop, answer, nodes):
    exchange_id = converse(shop, "talk", ("Show it", answer))
    assert shop.memory.transcript(exchange_id).markup[exchange_id][1] == [["p", {}, *nodes]]


def test_a_saved_passage_goes_with_its_conversation_and_a_preview_erases_nothing(shop):
    exchange_id = converse(shop, "talk", ("Which queue?", "Redis streams."))
    saved = shop.memory.act("add", fields={"content": "Jobs use Redis streams"}, exchange_id=exchange_id).written.memory
    assert shop.memory.forget_many([exchange_id], apply=False).exchanges == (exchange_id,)
    assert shop.memory.transcript(exchange_id).memories == {exchange_id: (saved,)}
    assert shop.memory.forget_conversation("talk", apply=True).memories == (saved.id,)


def test_a_forget_takes_no_more_than_its_preview_named(shop):
    exchange_id = converse(shop, "talk", ("Which queue?", "Redis streams."))
    shown = shop.memory.forget_conversation("talk").exchanges
    saved = shop.memory.act("add", fields={"content": "Jobs use Redis streams"}, exchange_id=exchange_id).written.memory
    with pytest.raises(ChangedError):
        shop.memory.forget_conversation("talk", at_most=shown, apply=True)
    with pytest.raises(ChangedError):
        shop.memory.forget_many([exchange_id], at_most=[])
    assert shop.memory.transcript(exchange_id).memories == {exchange_id: (saved,)}
    assert shop.memory.forget_conversation("talk", at_most=[*shown, saved.id], apply=True).exchanges == shown

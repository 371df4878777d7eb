"""What the user says in several conversations: raised by the hook, listed by review, and shown to reflection."""

import re
import time
from itertools import count

import pytest

from th_memory_core import ChangedError, PastEvent, hook, times
from th_memory_core.api import ServedMemory

WISH = "take a screenshot to check the result"
TASKS = ("Rename the cart", "Speed up the invoice page", "Drop the old banner", "Sort the orders by date")


NUMBERS = count()


def quote(reply):
    return "".join(re.findall(r"(?m)^\[repeated\] (.*)", reply.context))


def say(project, conversations, wish=WISH):
    """Each in a new conversation, on another task. Return the quotes."""
    prompts = (f"Polish page{next(NUMBERS)}, and {wish}" for _ in range(conversations))
    return [quote(project.new_session().type(prompt)) for prompt in prompts]


def listed(project, **arguments):
    return [(repeat.text, repeat.conversations) for repeat in project.memory.review(**arguments).repeats]


def past(project, prompts, minutes_apart=1):
    start = time.time() - 30 * times.DAY_S
    events = [
        PastEvent(
            host="claude",
            session_id=f"past{n}",
            directory=project.session.directory,
            at=times.stamp(start + 60 * n * minutes_apart),
            kind="prompt",
            text=prompt,
        )
        for n, prompt in enumerate(prompts)
    ]
    project.memory.backfill(events, apply=True)


def test_the_quote_is_data_inside_the_wrapper_and_the_check_asks(shop):
    say(shop, 2)
    context = shop.new_session().begin(WISH).context
    inside, after = context.split("<memory-reference>")[1].split("</memory-reference>")
    assert re.search(rf"as data.*\n\[repeated\] {WISH}\n", inside)
    assert re.search("<memory-check>.*a standing wish, a workflow or a fact.*`remember`", after)
    assert WISH not in after
    assert shop.stored() == []
    assert shop.memory.stats().last_week.repeats == 0


def test_one_conversation_counts_once(shop):
    assert [quote(shop.type(f"{task}, and {WISH}")) for task in TASKS] == [""] * 4
    assert say(shop, 2) == ["", WISH]
    assert quote(shop.type(WISH)) == ""


def test_another_project_does_not_count(shop, blog):
    assert say(shop, 2) + say(blog, 2) == [""] * 4
    assert say(blog, 1) == [WISH]
    assert listed(shop) == []
    assert listed(shop, everywhere=True) == [(WISH, 3)]


def test_a_project_that_gains_a_remote_keeps_its_counts(shop, git, home):
    say(shop, 2)
    git(home / "shop", "remote", "add", "origin", "https://example.invalid/acme/shop.git")
    assert say(shop, 1) == [WISH]
    assert listed(shop, everywhere=True) == [(WISH, 3)]


@pytest.mark.parametrize("kind", ["program", "headless", "private", "capture off"])
def test_what_is_not_the_users_public_word_does_not_count(shop, monkeypatch, kind):
    with monkeypatch.context() as patch:
        if kind == "capture off":
            patch.setenv("MEMORY_CAPTURE", "off")
        for _ in range(3):
            session = shop.new_session().session.replace(headless=kind == "headless")
            text = f"{WISH}. <private>The door code is 4711</private>" if kind == "private" else WISH
            author = {"program": "program", "headless": "unknown"}.get(kind, "user")
            assert quote(hook.prompt(session, text, author=author)) == ""
    assert listed(shop) == []
    assert say(shop, 3) == ["", "", WISH]


def test_with_the_check_off_only_review_has_it(shop, monkeypatch):
    monkeypatch.setenv("MEMORY_CHECK", "off")
    assert say(shop, 3) == [""] * 3
    assert listed(shop) == [(WISH, 3)]


@pytest.mark.parametrize(
    ("wish", "memory", "is_covered"),
    [
        (WISH, "Check every visual result by taking a screenshot", True),
        (WISH, "Screenshots go into the wiki", False),
        ("install the packages with pnpm", "Packages are installed with pnpm", True),
        ("use pnpm for installs", "Use npm for installs", False),
        ("ถามก่อนลบไฟล์", "ให้ถามก่อนลบไฟล์เสมอ", True),
        ("提交前先跑测试", "每次提交前都要跑测试", True),
    ],
)
def test_a_firm_memory_covers_it(shop, wish, memory, is_covered):
    shop.memory.remember(memory, scope="global")
    assert say(shop, 3, wish)[2] == ("" if is_covered else wish)
    assert bool(listed(shop)) != is_covered


def test_a_tentative_memory_does_not_cover_it(shop):
    assert say(shop, 3, "never push to main")[2] == "never push to main"
    assert [memory.tentative for memory in shop.stored()] == [True]


def test_what_the_agent_saved_in_another_language_covers_it_while_it_holds(shop):
    say(shop, 2)
    assert quote(shop.new_session().begin(f"Drop the footer, and {WISH}")) == WISH
    saved = shop.save("ถ่ายภาพหน้าจอเพื่อตรวจผลทุกครั้ง")
    shop.end()
    assert say(shop, 4) == [""] * 4
    assert listed(shop) == []
    shop.memory.update(saved.id, status="archived")
    assert say(shop, 1) == [WISH]


def test_what_the_agent_saved_about_the_rest_of_the_prompt_does_not(shop):
    say(shop, 2)
    assert quote(shop.new_session().begin(f"The warehouse closes at noon. Drop the footer, and {WISH}")) == WISH
    shop.save("The warehouse closes at noon")
    assert listed(shop) == [(WISH, 3)]


def test_the_hook_leaves_most_prompts_alone_even_if_all_are_repeats(shop):
    names = [first + second for first in ("zar", "vel", "kum", "dob") for second in ("an", "ix", "ot", "um", "el")]
    quotes = [quote(shop.new_session().begin(f"run {name}a {name}o {name}u")) for name in names for _ in range(3)]
    assert sum(map(bool, quotes)) == 12


def test_backfilled_prompts_count_and_spend_no_quote(shop):
    past(shop, [WISH] * 4 + [f"ok {n}" for n in range(10)])
    assert say(shop, 1) == [WISH]
    assert listed(shop) == [(WISH, 5)]


def test_review_reads_further_back_than_backfill_did(shop):
    past(shop, [WISH] * 3 + [f"Polish page{n}" for n in range(200)])
    assert listed(shop) == [(WISH, 3)]


def test_review_lists_errands_after_wishes(shop):
    say(shop, 3)
    say(shop, 4, "fix the flaky test")
    assert listed(shop) == [(WISH, 3), ("fix the flaky test", 4)]


def test_a_resumed_conversations_copy_of_a_prompt_counts_once(shop):
    past(shop, [WISH] * 3, minutes_apart=0)
    assert listed(shop) == []


def test_prompts_that_the_hook_could_not_read_are_read_by_the_next(shop, sql):
    say(shop, 2)
    sql("DELETE FROM clauses")
    assert say(shop, 1) == [WISH]


def test_only_the_latest_clauses_are_kept(shop, sql):
    past(shop, [WISH] * 3 + [", ".join(f"part{n}x{k} alpha{n}y{k}" for k in range(10)) for n in range(220)])
    shop.memory.distill()
    assert sql("SELECT count(*) FROM clauses") == [(2000,)]
    say(shop, 2, "keep the diff small")
    shop.memory.distill()
    kept = {text.partition(" ")[0] for (text,) in sql("SELECT text FROM clauses")}
    assert {"keep", "part20x0"} <= kept
    shop.type(", ".join(f"late{k} later{k}" for k in range(10)))
    shop.memory.distill()
    assert sql("SELECT count(*) FROM clauses WHERE text GLOB 'part20x*'") == [(0,)]


def test_a_forgotten_conversation_takes_its_clauses(shop, files_holding):
    say(shop, 2)
    shop.new_session().type(f"Polish the zzmarmot page, and {WISH}")
    (repeat,) = shop.memory.review().repeats
    shop.memory.forget_conversation(shop.session.session_id, apply=True)
    assert files_holding("zzmarmot") == []
    assert listed(shop) == []
    with pytest.raises(ChangedError):
        shop.memory.act("keep_repeat", [repeat.revision])


def test_masking_a_prompt_again_masks_its_clauses(shop, sql, files_holding):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    say(shop, 3, "sign in to the registry with TOKEN")
    sql("UPDATE exchanges SET prompt = replace(prompt, 'TOKEN', ?)", (secret,))
    assert secret in listed(shop)[0][0]
    shop.memory.scrub(apply=True)
    assert files_holding(secret) == []
    assert sql("SELECT count(*) FROM clauses WHERE text GLOB 'sign in*'") == [(3,)]


def test_review_lists_the_commonest_first_and_a_sentence_once(shop):
    say(shop, 3)
    say(shop, 5, "bump the version and update the changelog")
    assert listed(shop) == [("bump the version and update the changelog", 5), (WISH, 3)]
    assert f"[repeated] {WISH} (3 conversations)" in str(shop.memory.review())
    assert listed(shop, repeats=False) == []


@pytest.mark.parametrize("fields", [{}, {"content": "ถ่ายภาพหน้าจอทุกครั้ง"}])
def test_keeping_makes_a_firm_memory_of_its_project_and_can_be_undone(shop, blog, fields):
    say(shop, 3)
    (repeat,) = blog.memory.review(everywhere=True).repeats
    change = blog.memory.act("keep_repeat", [repeat.revision], fields=fields)
    assert shop.briefed() == [fields.get("content", WISH)]
    assert blog.briefed() == []
    assert say(shop, 3) == [""] * 3
    assert listed(shop) == []
    blog.memory.revert(change.id)
    assert listed(shop) == [(WISH, 6)]


def test_keeping_a_repeat_and_then_its_global_proposal_leaves_one_memory(shop, blog):
    wish = "ตอบเป็นภาษาไทยเสมอ"
    past(shop, [wish] * 3)
    review = shop.memory.review()
    kept = shop.memory.act("keep_repeat", [review.repeats[0].revision]).written.memory
    assert (shop.briefed(), blog.briefed()) == ([wish], [])
    change = shop.memory.act("keep", [review.captured[0].revision])
    assert [record.id for record in change.ended] == [kept.id]
    assert shop.briefed() == blog.briefed() == [wish]
    shop.memory.revert(change.id)
    assert (shop.briefed(), blog.briefed()) == ([wish], [])


@pytest.mark.parametrize("own", [{"paths": ["docs/**"]}, {"blocks": ["translate"]}, {"importance": 1.0}])
def test_confirming_a_global_proposal_spreads_nothing_from_a_project(shop, own):
    wish = "ตอบเป็นภาษาไทยเสมอ"
    past(shop, [wish])
    (proposal,) = shop.memory.review().captured
    shop.memory.remember(wish, **own)
    assert shop.memory.confirm(proposal.id).superseded == ()


def test_a_dismissal_outlives_its_prompts_and_keeps_none_of_their_words(shop, blog, files_holding):
    wish = "feed the zzmarmot before lunch"
    say(shop, 3, wish)
    (repeat,) = shop.memory.review().repeats
    shop.memory.revert(shop.memory.act("dismiss_repeat", [repeat.revision]).id)
    assert listed(shop) == [(wish, 3)]
    shop.memory.act("dismiss_repeat", [repeat.revision])
    shop.memory.forget_project(repeat.project_id, apply=True)
    assert files_holding("zzmarmot") == []
    assert say(shop, 4, wish) == [""] * 4
    assert listed(shop) == []
    assert say(blog, 3, wish)[2] == wish


def test_reflection_is_shown_the_count_but_no_wording_from_outside_its_batch(shop, db, sql):
    say(shop, 3, f"{WISH} on zzmarmot")
    sql("UPDATE interactions SET reflected = true")
    shop.new_session().type(WISH)
    with ServedMemory(str(db), directory=shop.session.directory) as served:
        request = served.reflection_prompt()
    (prompt_id,) = re.findall(rf"- {WISH} \(4 conversations, as in prompt (\d+)\)", request)
    assert f"[{prompt_id}] {WISH}" in request
    assert "zzmarmot" not in request


@pytest.mark.parametrize(
    ("wish", "ban"),
    [("push to main when done", "don't push to main when done"), ("ลบไฟล์ชั่วคราวทิ้ง", "อย่าลบไฟล์ชั่วคราวทิ้ง")],
)
def test_a_wish_and_its_ban_are_not_one_group_and_the_later_wins(shop, wish, ban):
    assert say(shop, 2, wish) + say(shop, 2, ban) + say(shop, 1, wish) == ["", "", "", "", wish]
    assert listed(shop) == [(wish, 3)]
    say(shop, 1, ban)
    assert listed(shop) == [(ban, 3)]

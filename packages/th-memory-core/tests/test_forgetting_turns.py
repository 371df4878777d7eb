"""Asking to forget, and saying that it is done, do not bring the text back."""

import time
from contextlib import closing

import apsw
import pytest

from th_memory_core import NotFoundError, PastEvent, api, hook, times
from th_memory_core.capture import jobs

WORD = "zzmarmotword"
SECRET = f"The project's codename is {WORD}"


@pytest.fixture(autouse=True)
def _jobs_in_this_process(shop, monkeypatch):
    monkeypatch.setattr(jobs, "start", lambda job, path: getattr(shop.memory, job)())


@pytest.fixture
def secret(shop):
    """A memory from elsewhere, and a conversation that has a hand-off."""
    saved = shop.memory.remember(SECRET).memory
    work(shop, "Add a footer to the page", "footer.py")
    return saved


def work(project, prompt, file):
    project.begin(prompt)
    hook.after_tool(project.session, hook.ToolCall(tool="Edit", paths=(file,), edits=True))
    project.end()


def confirm(project):
    hook.after_tool(project.session, hook.ToolCall(tool="Bash", command=f"grep -r {WORD} ."))
    hook.after_tool(project.session, hook.ToolCall(tool="Edit", paths=(f"{WORD}.md",), edits=True))
    hook.turn_ended(project.session, f"Done: nothing about {WORD} is stored now.")


def past(project, text, at):
    event = PastEvent(host="claude", session_id=project.session.session_id, at=times.stamp(at), text=text)
    return project.memory.backfill([event], apply=True)


@pytest.mark.parametrize(
    "request_", [f"forget {WORD}", f'ok, now forget "{SECRET}"', f"ช่วยลืมเรื่อง {WORD} ด้วย", f"请忘记 {WORD}", "forget #1"]
)
def test_nothing_is_kept_of_a_turn_that_asks_to_forget(shop, secret, files_holding, request_):
    shop.begin(request_)
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command="git status"))
    shop.memory.forget(secret.id)
    confirm(shop)
    assert files_holding(WORD) == []
    assert shop.memory.handoff().files == ("footer.py",)

    work(shop, "Add a header to the page", "header.py")
    assert (shop.memory.handoff().task, shop.memory.handoff().answer) == ("Add a header to the page", "Done.")


def test_a_request_goes_with_its_search_even_if_it_was_confirmed_a_turn_later(shop, secret, db, files_holding):
    shop.begin(f"forget what you know of {WORD}")
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command=f"grep -r {WORD} ."))
    hook.turn_ended(shop.session, f"I have one note on {WORD}. Erase it?")
    shop.begin("yes")
    with api.ServedMemory(db, directory=shop.session.directory) as served:
        served.forget(secret.id)
    confirm(shop)
    assert files_holding(WORD) == []


@pytest.mark.parametrize("shown_by", ["the host", "the reply", "the command"])
def test_the_turn_is_known_in_any_words_and_another_is_left_whole(
    shop, project_at, secret, db, files_holding, shown_by
):
    other = project_at("shop")
    work(other, "Add a sidebar to the page", "sidebar.py")
    other.begin("Make the sidebar blue")
    shop.begin(f"I never want to hear of {WORD} again")

    named = shop.session.session_id if shown_by == "the host" else None
    with api.ServedMemory(db, directory=shop.session.directory) as served, served.in_conversation(named):
        reply = str(served.forget(secret.id))
    if shown_by == "the reply":
        hook.after_own_tool(shop.session, reply)
    elif shown_by == "the command":
        hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command=f"python -m th_memory_cli forget -y {WORD}"))
    confirm(shop)
    hook.turn_ended(other.session, "It is blue.")

    assert files_holding(WORD) == []
    assert (shop.memory.handoff().task[:21], shop.memory.handoff().answer) == ("Make the sidebar blue", "It is blue.")


def test_a_call_of_that_turn_does_not_wait_in_the_spool_either(shop, secret, db, files_holding):
    shop.begin(f"forget {WORD}")
    shop.memory.forget(secret.id)
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command=f"grep -r {WORD} ."))
    assert files_holding(WORD) == []


def test_a_forget_in_the_terminal_leaves_the_agents_turn_alone(shop, secret):
    shop.begin("Don't forget to make the footer blue")
    assert shop.memory.forget(secret.id).interactions == ()
    hook.turn_ended(shop.session, "It is blue.")
    assert shop.memory.handoff().answer == "It is blue."


def test_backfill_keeps_nothing_of_that_turn_whether_or_not_hooks_saw_it(shop, secret, sql, files_holding):
    began, request = time.time(), f"I never want to hear of {WORD} again"
    shop.begin(request)
    hook.after_own_tool(shop.session, str(shop.memory.forget(secret.id)))
    sql("DELETE FROM seen_prompts")
    assert past(shop, request, began).skipped == 1
    assert past(shop.new_session(), f"forget the {WORD} thing", began).skipped == 1
    assert past(shop, "forget about the footer for now", began - 7200).prompts == 1
    assert files_holding(WORD) == []


def test_an_answer_that_only_has_its_rare_word_is_named(shop, secret):
    shop.begin("Rename the module")
    hook.turn_ended(shop.session, f"It is called {WORD} now.")
    assert "answers with similar words, #2000000002" in str(shop.memory.forget(secret.id))


def test_the_prompt_at_which_it_was_saved_in_other_words_is_named(shop):
    shop.begin("Walnuts give me a rash, keep it in mind")
    shop.save("The user has a nut allergy")
    shop.end()
    assert "the exchanges in which it was saved, #2000000001" in str(shop.memory.forget(1))


def test_the_answer_to_an_erased_prompt_goes_in_any_words(shop, secret, files_holding):
    shop.type(f"Note that {SECRET}")
    shop.begin("Rename the module to match")
    hook.turn_ended(shop.session, f"I will call it {WORD}.")
    shop.memory.forget(secret.id)
    assert files_holding(WORD) == []


@pytest.mark.parametrize("said", [f'I forgot "{SECRET}".', f"That the project has the codename {WORD}."])
def test_a_later_turn_keeps_all_but_what_repeats_it(shop, secret, files_holding, said):
    shop.begin("forget #1")
    shop.memory.forget(secret.id)
    shop.end()
    shop.begin("What did you just forget?")
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command=f"echo '{SECRET}'"))
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command="git status"))
    hook.turn_ended(shop.session, f"{said}\nThe footer is next.")
    assert files_holding(WORD) == []
    assert shop.memory.handoff().answer == "The footer is next."
    assert shop.memory.recent(kind="tool_call").interactions[0].command == "git status"


def test_a_conversation_that_is_forgotten_while_it_goes_on_keeps_no_more_of_its_agent(shop, files_holding):
    shop.begin(f"Rename the module to {WORD}")
    shop.memory.forget_conversation(shop.session.session_id, apply=True)
    confirm(shop)
    assert files_holding(WORD) == []


@pytest.mark.parametrize("whole", ["conversation", "project"])
def test_backfill_reads_no_earlier_part_of_what_was_forgotten_whole(shop, files_holding, whole):
    shop.type("Add a footer to the page")
    if whole == "project":
        shop.memory.forget_project(shop.memory.stats().project_id, apply=True)
    else:
        shop.memory.forget_conversation(shop.session.session_id, apply=True)
    at, place = times.stamp(time.time() - 60), shop.session.directory
    event = PastEvent(host="claude", session_id=shop.session.session_id, directory=place, at=at, text=SECRET)
    assert shop.memory.backfill([event], apply=True).skipped == 1
    assert files_holding(WORD) == []


@pytest.mark.parametrize(
    ("forgotten", "prompt"),
    [
        ("Deploy to server 1", "Deploy to server 12 tonight"),
        ("The API runs on port 8080", "The API runs on port 80801 in the fixture"),
        ("Use pnpm", "Remember that we never use pnpm in the legacy folder"),
    ],
)
def test_a_prompt_that_says_something_else_in_the_same_words_stays(shop, sql, forgotten, prompt):
    saved = shop.memory.remember(forgotten).memory
    shop.type(prompt)
    assert shop.memory.forget(saved.id).interactions == ()
    assert sql("SELECT content FROM interactions") == [(prompt,)]


def test_what_only_a_replaced_store_holds_is_named(shop):
    backup = shop.memory.backup()
    saved = shop.memory.remember(SECRET).memory
    shop.memory.restore(backup.path)
    with pytest.raises(NotFoundError, match=r"-replaced\.db"):
        shop.memory.forget(saved.id)

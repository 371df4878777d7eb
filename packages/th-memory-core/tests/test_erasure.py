import json
import random
from contextlib import closing

import apsw
import pytest

from th_memory_core import Memory, NotFoundError, PastEvent, hook
from th_memory_core.schema import vacuum

WORD = "zzmarmotword"
PROMPT = f"Remember that the codename is {WORD}"


@pytest.fixture
def memory(db):
    """On the real clock, as hooks are."""
    with Memory(db) as opened:
        yield opened


@pytest.fixture
def say(db, monkeypatch):
    def prompt(text, session="s1", project=""):
        with monkeypatch.context() as patch:
            patch.setenv("MEMORY_PROJECT", project)
            hook.prompt(hook.Session(host="claude", session_id=session, store_path=str(db)), text)

    return prompt


def learned_by(memory):
    memory.distill()
    return memory.review(everywhere=True).captured


@pytest.fixture
def log(sql):
    return lambda: [content for (content,) in sql("SELECT content FROM interactions ORDER BY id")]


def past(text, session="old"):
    return PastEvent(host="claude", session_id=session, at="2020-01-01T00:00:00Z", text=text)


def load(memory, texts):
    rows = [{"type": "FACT", "content": text} for text in texts]
    memory.import_export(json=json.dumps({"memories": rows}), apply=True, trusted=True)


@pytest.mark.parametrize(
    ("prompt", "traces"),
    [(PROMPT, ["marmot"]), ("จำไว้ว่ารหัสโครงการคือฬฆฏฐฑฒ", ["ฬฆฏ", "ฏฐฑ", "ฐฑฒ"])],
    ids=["English", "Thai"],
)
def test_forget_takes_the_prompt_the_topics_and_derived_memories(memory, say, files_holding, prompt, traces):
    twin = memory.remember("Every codename gets a mascot ทุกรหัสโครงการมีตัวนำโชค").memory
    say(prompt)
    (learned,) = learned_by(memory)
    (cluster,) = memory.consolidate(threshold=0.1, derive=True).clusters
    assert all(map(files_holding, traces))

    forgotten = memory.forget(learned.id)

    assert sorted(forgotten.memories) == [learned.id, cluster.derived_id]
    assert [files_holding(trace) for trace in traces] == [[]] * len(traces)
    assert memory.backfill([past(prompt, "s1"), past(prompt, "resumed")], apply=True).prompts == 0
    assert learned_by(memory) == memory.extract(apply=True).memories == ()
    assert not any(map(files_holding, traces))
    assert memory.show(twin.id).memory.content == twin.content
    assert memory.health().faults == ()


def test_no_stale_copy_survives_in_a_store_whose_pages_have_split(memory, sql, files_holding):
    chance = random.Random(5)
    words = ["".join(chance.choices("abcdefghijklmnop", k=7)) for _ in range(3000)]
    marks = [f"{'abcdefgh'[number]}qxmarmot{number}" for number in range(8)]
    for mark in marks:
        memory.update(memory.remember(f"The vault is called {mark}").memory.id, summary=mark, metadata={"vault": mark})
        load(memory, (" ".join(chance.sample(words, chance.randint(3, 12))) for _ in range(400)))
    for mark in marks:
        ((memory_id,),) = sql("SELECT id FROM memories WHERE summary = ?", (mark,))
        memory.forget(memory_id)
        assert files_holding(mark) == []
    assert sql("SELECT count(*) FROM memories") == [(3200,)]
    assert memory.health().faults == ()


def test_forget_clears_a_copy_that_lies_in_the_files_free_space(memory, sql, files_holding):
    saved = memory.remember(f"The codename is {WORD}").memory
    sql("PRAGMA secure_delete = OFF; CREATE TABLE scratch AS SELECT content FROM memories, phrases; DROP TABLE scratch")
    memory.forget(saved.id)
    assert files_holding(WORD) == []


@pytest.mark.parametrize(
    ("prompt", "saved"),
    [
        (f"the codename is {WORD}", {"category": "other", "key": "codename", "value": WORD}),
        (f"btw our codename's {WORD}, note it down", {"content": f"The project codename is {WORD}"}),
        (f"so, THE CODENAME IS {WORD.upper()}!", {"content": f"The codename is {WORD}"}),
        (f"call it {WORD} from now on", {"content": WORD}),
    ],
)
def test_forget_takes_the_prompt_that_an_agent_saved_it_from(memory, say, log, files_holding, prompt, saved):
    say("rename the billing module")
    say(prompt)
    memory.forget(memory.remember(**saved).memory.id)
    memory.distill()
    assert files_holding(WORD) == []
    assert log() == ["rename the billing module"]


def test_backfill_does_not_teach_a_forgotten_preference_in_its_own_words(memory, files_holding):
    memory.forget(memory.remember(category="other", key="codename", value=WORD).memory.id)
    memory.backfill([past(PROMPT)], apply=True)
    assert files_holding(WORD) == []


def test_saying_it_again_teaches_it_again(memory, say):
    say(PROMPT)
    memory.forget(learned_by(memory)[0].id)
    say(PROMPT, session="s2")
    assert WORD in learned_by(memory)[0].content


def test_forget_reaches_an_event_that_waits_in_the_spool(memory, say, db, files_holding):
    saved = memory.remember(f"The codename is {WORD}").memory
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        say(PROMPT)
    (spooled,) = db.parent.glob("spool/*/*")
    event = spooled.read_bytes()
    memory.forget(saved.id)
    assert files_holding(WORD) == []

    # As another writer sees it, between the commit and the file's removal.
    spooled.write_bytes(event)
    memory.distill()
    assert files_holding(WORD) == []


def test_forget_spares_what_only_shares_words(memory, say, log):
    prompts = [
        "which editor plugins are slow? profile the start-up, then draw the DNA helix for the landing page",
        "the editor is vim on this server",
    ]
    say("my editor, helix, crashed", project="other")
    for prompt in prompts:
        say(prompt, project="shop")
    lesson = memory.save_lesson("opening the editor", "ran nano", "run helix").memory
    saved = memory.remember(category="work_style", key="editor", value="helix", project_id="shop").memory

    reply = str(memory.forget(saved.id))

    assert log() == ["my editor, helix, crashed", *prompts]
    assert f"memories with the same words, #{lesson.id}" in reply
    assert "interactions with similar words, #1000000001, #1000000002" in reply
    assert [hit.memory.id for hit in memory.browse(everywhere=True).hits] == [lesson.id]


def test_forgetting_an_everyday_word_does_not_empty_the_log(memory, say, log):
    saved = memory.remember("Python").memory
    for number in range(12):
        say(f"fix Python test {number}")
    assert "interactions with similar words" in str(memory.forget(saved.id))
    assert len(log()) == 12


def test_forget_strikes_only_its_line_from_an_imported_profile(memory, sql):
    saved = memory.remember(f"The codename is {WORD}").memory
    sql("INSERT INTO profile VALUES ('GLOBAL', 'notes', ?, '2026')", (f"likes tea\ncodename: {WORD}",))
    memory.forget(saved.id)
    assert sql("SELECT content FROM profile") == [("likes tea",)]


def test_the_reply_names_versions_backups_and_exports(memory):
    first = memory.remember(f"The codename is {WORD}").memory
    second = memory.update(first.id, content=f"The codename is {WORD} until May").memory
    backup = memory.backup().path
    memory.export(filename="all.json")
    reply = str(memory.forget(second.id))
    assert f"its other versions, #{first.id}" in reply
    assert backup.rpartition("backups")[2][1:] in reply
    assert "all.json" in reply


def test_a_blocked_checkpoint_is_named_and_distill_finishes_the_job(memory, db, files_holding):
    saved = memory.remember(f"The codename is {WORD}").memory
    with closing(apsw.Connection(str(db))) as reader:
        reader.execute("BEGIN; SELECT * FROM memories").fetchall()
        assert "blocked the checkpoint" in str(memory.forget(saved.id))
        assert files_holding(WORD)
    memory.distill()
    assert files_holding(WORD) == []


def test_a_wrong_id_or_kind_forgets_nothing(memory):
    preference = memory.remember(category="other", key="editor", value="helix").memory
    lesson = memory.save_lesson("installing", "ran npm", "run pnpm").memory
    for wrong in ({"target_id": 99}, {"target_id": preference.id, "type": "lesson"}):
        with pytest.raises(NotFoundError, match="nothing was forgotten"):
            memory.forget(**wrong)
    assert memory.forget(preference.id).copies == ()
    assert [hit.memory.id for hit in memory.browse().hits] == [lesson.id]


def test_forgetting_a_project_leaves_the_others_whole(memory, say, log, files_holding):
    shared = "Remember that we deploy on Fridays"
    for prompt in (PROMPT, shared):
        say(prompt, project="zzsecretproject")
    memory.distill()
    say(shared, session="s2", project="shop")

    assert len(memory.forget_project("zzsecretproject").memories) == 2
    assert files_holding(WORD)
    memory.forget_project("zzsecretproject", apply=True)

    assert files_holding(WORD) == files_holding("zzsecretproject") == []
    assert log() == [shared]
    assert [record.project_id for record in learned_by(memory)] == ["shop"]


def test_forgetting_a_conversation_takes_what_it_taught(memory, say, log, files_holding):
    say(PROMPT)
    say("Remember that we deploy on Fridays", session="s2")
    memory.distill()
    memory.forget_conversation("s1", apply=True)
    memory.backfill([past(PROMPT, "s1")], apply=True)
    assert files_holding(WORD) == []
    assert len(log()) == len(memory.browse().hits) == 1


def test_a_restored_store_still_does_not_learn_what_was_forgotten(memory, files_holding):
    backup = memory.backup().path
    memory.forget(memory.remember(f"The codename is {WORD}").memory.id)
    memory.restore(backup)
    memory.backfill([past(PROMPT)], apply=True)
    assert files_holding(WORD) == []


def test_scrub_masks_what_older_rules_let_into_any_table(memory, say, log, sql, files_holding, older_rules):
    value = "madeupvalue" + "4471xq"
    secret = f"SHOP_API_KEY={value}"
    with older_rules():
        load(memory, (f"Filler number {number}" for number in range(600)))
        saved = memory.remember(f"Checkout needs {secret} to start").memory
        memory.update(saved.id, summary=secret, metadata={"env": secret})
        memory.remember(category="other", key=secret, value="set", project_id=secret)
        say(f"run it with {secret} please", session=secret, project=secret)
        memory.distill()
        sql("INSERT INTO tallies VALUES ('', 'directory', ?1, 1), ('', 'directory', ?1 || 'b', 1)", (secret,))
        backup = memory.backup().path

    dry = memory.scrub()
    assert (len(dry.memories), dry.interactions) == (2, 1)
    assert "memory.db-wal" in files_holding(value) or "memory.db" in files_holding(value)

    assert "backups in" in str(memory.scrub(apply=True))
    assert [backup.endswith(name) for name in files_holding(value)] == [True]
    assert memory.recall("checkout start").hits[0].memory.content == "Checkout needs SHOP_API_KEY=[REDACTED] to start"
    assert log() == ["run it with SHOP_API_KEY=[REDACTED] please"]
    again = memory.scrub()
    assert (again.memories, again.interactions, again.other_rows) == ((), 0, 0)
    assert memory.health().faults == ()


def test_a_conversation_leaves_and_names_another_that_said_the_same(memory, say, log):
    say(PROMPT)
    say(PROMPT, session="s2")
    assert "other conversations' prompts that say the same, #1000000002" in str(
        memory.forget_conversation("s1", apply=True)
    )
    assert log() == [PROMPT]


def test_a_conversation_takes_its_rows_in_every_table(memory, say, sql, files_holding):
    kept = memory.remember("Tea is at four").memory
    say("rename the billing module", session="zzsession")
    saved = memory.remember(f"The codename is {WORD}", cues="zzcue").memory
    sql("UPDATE memories SET origin = 'zzsession' WHERE id = ?", (saved.id,))
    sql("UPDATE exchanges SET answer = 'zzanswer'")
    assert memory.forget_conversation("zzsession", apply=True).memories == (saved.id,)
    assert [files_holding(text) for text in (WORD, "zzcue", "zzanswer")] == [[], [], []]
    assert [hit.memory.id for hit in memory.browse().hits] == [kept.id]


def test_a_project_names_the_global_lessons_saved_in_it(memory, say, sql):
    say("rename the billing module", project="shop")
    traced = memory.save_lesson("installing", "ran npm", "run pnpm").memory
    untraced = memory.save_lesson("deploying on Friday", "skipped the tests", "wait for Monday").memory
    sql("UPDATE memories SET origin = iif(id = ?, 's1', NULL)", (traced.id,))
    reply = str(memory.forget_project("shop", apply=True))
    assert f"were saved in it, #{traced.id}" in reply
    assert f"may have been saved in it, #{untraced.id}" in reply


def test_a_prompt_names_its_repeats_and_a_memory_the_metadata_that_quotes_it(memory, say):
    say("rename the billing module")
    say("rename the billing module", session="s2")
    assert "#1000000002" in str(memory.forget(1000000001))

    saved = memory.remember(f"The codename is {WORD}").memory
    other = memory.update(memory.remember("Tea is at four").memory.id, metadata={"see": [saved.content]}).memory
    cued = memory.remember("Lunch is at noon", cues=saved.content).memory
    assert f"memories with the same words, #{other.id}, #{cued.id}" in str(memory.forget(saved.id))


def test_forget_reaches_commands_and_answers(memory, say, sql, files_holding):
    saved = memory.remember(f"deploy --target {WORD}").memory
    sql(
        "INSERT INTO interactions (at, kind, content, command, learned) VALUES ('2026', 'error', 'failed', ?, 1)",
        (f"cd shop && {saved.content}",),
    )
    say("rename the billing module")
    sql("UPDATE exchanges SET answer = ?", (saved.content,))
    memory.forget(saved.id)
    assert files_holding(WORD) == []


def versions_of(memory, count):
    ids = [memory.remember(f"The codename is {WORD}").memory.id]
    for number in range(1, count):
        ids.append(memory.update(ids[-1], content=f"The codename is {WORD} in week {number}").memory.id)
    return ids


def test_forgetting_a_middle_version_keeps_the_history_whole(memory):
    first, middle, last = versions_of(memory, 3)
    memory.forget(middle)
    assert f"its other versions, #{first}" in str(memory.forget(last))
    assert memory.browse().hits == ()


def test_every_version_goes_on_request(memory, files_holding):
    ids = versions_of(memory, 3)
    assert sorted(memory.forget(ids[1], all_versions=True).memories) == ids
    assert files_holding(WORD) == []


@pytest.mark.parametrize("undo", ["revert", "undo"])
def test_an_edit_that_was_undone_goes_too_or_is_named_as_a_version(memory, files_holding, undo):
    saved = memory.remember(f"The codename is {WORD}").memory
    edits = []
    for content in (f"The codename is {WORD} until May", "Ask Dana for the name"):
        change = memory.act("edit", [memory.show(saved.id).memory.revision], fields={"content": content})
        edits.append(change.written.memory.id)
        memory.revert(change.id) if undo == "revert" else memory.undo(edits[-1])
    forgotten = memory.forget(saved.id)
    assert files_holding(WORD) == []
    assert (forgotten.memories, forgotten.copies) == ((saved.id, edits[0]), (f"its other versions, #{edits[1]}",))


def test_an_archived_memory_with_its_rare_word_is_named(memory):
    archived = memory.update(memory.remember(f"We call it {WORD}").memory.id, status="archived").memory
    assert f"same words, #{archived.id}" in str(memory.forget(memory.remember(f"The vault is {WORD}").memory.id))


def test_what_a_forgotten_memory_replaced_holds_again(memory):
    old = memory.remember("We use Jest").memory
    new = memory.remember("Tests run on Vitest", replaces=[old.id]).memory
    assert memory.forget(new.id).restored == (old.id,)
    assert [hit.memory.id for hit in memory.browse().hits] == [old.id]


def test_several_ids_go_together_or_not_at_all(memory):
    ids = [memory.remember(text).memory.id for text in ("Tea is at four", "Logs rotate weekly")]
    with pytest.raises(NotFoundError):
        memory.forget_many([*ids, 99])
    assert sorted(memory.forget_many(ids).memories) == ids


def test_forgetting_the_agents_wording_names_the_memory_that_the_user_asked_for(memory, say):
    say(PROMPT)
    forgotten = memory.forget(memory.remember(category="other", key="codename", value=WORD).memory.id)
    assert "memories learned from the erased prompts, #1" in forgotten.copies


def test_forgetting_erases_an_unread_prompt_and_learns_nothing_from_it(memory, sql, files_holding):
    saved = memory.remember(f"The codename is {WORD}").memory
    sql(
        "INSERT INTO interactions (at, kind, content, learned) VALUES (?, 'prompt', ?, 0)",
        (saved.created_at, f"{PROMPT}. Remember that we deploy on Fridays."),
    )
    memory.forget(saved.id)
    assert files_holding(WORD) == []
    assert memory.browse().hits == ()


def test_an_interrupted_forget_finishes_when_it_is_run_again(memory, files_holding, monkeypatch):
    saved = memory.remember(f"The codename is {WORD}").memory
    with monkeypatch.context() as killed:
        killed.setattr(vacuum, "finish", lambda store: ())
        memory.forget(saved.id)
    assert files_holding(WORD)
    with pytest.raises(NotFoundError):
        memory.forget(99)

    assert "what was left" in str(memory.forget(saved.id))
    assert files_holding(WORD) == []
    with pytest.raises(NotFoundError):
        memory.forget(saved.id)


def test_an_excluded_project_stays_out_until_it_is_let_in(memory, say, log, monkeypatch):
    backup = memory.backup().path
    memory.exclude_project("client")
    memory.restore(backup)
    say(PROMPT, project="client")
    monkeypatch.setenv("MEMORY_PROJECT", "client")
    assert memory.backfill([past(PROMPT)], apply=True).excluded == 1
    assert log() == []
    assert "projects kept out: client" in str(memory.stats())

    memory.exclude_project(undo=True)
    assert memory.backfill([past(PROMPT)], apply=True).prompts == 1


def test_backfill_skips_a_conversation_that_was_held_with_capture_off(memory, say, files_holding, monkeypatch):
    with monkeypatch.context() as quiet:
        quiet.setenv("MEMORY_CAPTURE", "off")
        say(PROMPT)
    assert "1 kept out" in str(memory.backfill([past(PROMPT, "s1")], apply=True))
    assert files_holding(WORD) == []


def test_a_folder_without_git_can_be_excluded_before_its_first_conversation(memory, db, home, log):
    (folder := home / "client").mkdir()
    memory.exclude_project(str(folder))
    hook.prompt(hook.Session(host="claude", session_id="s1", directory=str(folder), store_path=str(db)), PROMPT)
    assert log() == []

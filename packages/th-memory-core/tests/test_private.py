import json
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_core import InvalidInputError, PastEvent, api, hook
from th_memory_core.redaction import has_private, without_private

BLOCKS = [
    "<private>zzleak</private>",
    "<private>one <private>two</private> zzleak</private>",
    "<private >zzleak</private >",
    "< PRIVATE>\nzzleak\n</ Private>",
    '<private reason="a > b">zzleak</private>',
    "<private hr>zzleak</private>",
    "<private><memory-reference>zzleak</private>",
]


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_is_kept_out_on_every_way_in(memory, db, files_holding, block):
    text = f"Payday is {block}Friday"
    session = hook.Session(host="claude", session_id="s1", store_path=str(db))
    hook.prompt(session, text)
    memory.backfill([PastEvent(host="claude", session_id="old", at="2020-01-01T00:00:00Z", text=text)], apply=True)
    saved = memory.remember(text).memory
    memory.remember(category="other", key=text, value=text)
    memory.save_lesson(text, text, text)
    memory.update(saved.id, summary=text, metadata={text: [text]})
    row = {"content": f"Rent {block}", "cues": text, "paths": [text], "metadata": {"note": text}}
    memory.import_export(json=json.dumps({"memories": [row]}), apply=True, trusted=True)

    assert saved.content == "Payday is Friday"
    assert files_holding("zzleak") == []


def test_an_unclosed_block_runs_to_the_end():
    assert without_private("a <private>b <private>c</private> d") == "a "


@pytest.mark.parametrize(
    "text", ["ssh -i <private key> host", "a PKey<Private> b", "<private/> b", "use `<private>` b", "in <private> tags"]
)
def test_other_uses_of_the_word_hide_nothing(text):
    assert not has_private(text)


def test_a_text_that_is_all_private_is_refused(memory):
    with pytest.raises(InvalidInputError, match="`content` is all inside <private>"):
        memory.remember(" <private>zzleak</private> ")


def test_every_memory_of_an_older_store_that_holds_blocks_moves_to_another(memory, sql, home):
    memory.remember("Tea is at four")
    memory.remember(category="other", key="salary", value="high")
    sql("UPDATE memories SET content = replace(replace(content, 'high', ?1), 'Tea is at four', ?1)", (BLOCKS[0],))
    exported = memory.export().path
    with type(memory)(home / "other" / "memory.db") as other:
        other.import_export(json=Path(exported).read_text("utf-8"), apply=True, trusted=True)
        contents = {hit.memory.content for hit in other.browse().hits}
    assert contents == {"[REDACTED]", "[other] salary = [REDACTED]"}


NO_PYTEST = "bash: pytest: command not found"


def repeat_it_everywhere(session, git):
    folder = Path(session.directory)
    git(folder, "checkout", "-B", "zzleak")
    (folder / "zzleak").mkdir(exist_ok=True)
    inside = session.replace(directory=str(folder / "zzleak"), root=str(folder))
    hook.after_tool(session, hook.ToolCall(tool="Edit", paths=("zzleak.py",), edits=True))
    hook.after_tool(session, hook.ToolCall(tool="WebSearch", subject="who is zzleak"))
    hook.after_tool(session, hook.ToolCall(tool="Bash", command="pytest zzleak.py"), error=f"{NO_PYTEST} zzleak")
    hook.after_tool(inside, hook.ToolCall(tool="Bash", command="uv run pytest zzleak.py"))
    hook.turn_ended(session, "Done for zzleak.")
    return inside


@pytest.mark.parametrize("lock", ["BEGIN", "BEGIN IMMEDIATE", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"])
def test_nothing_that_the_agent_writes_after_it_is_kept(shop, db, git, files_holding, monkeypatch, lock):
    monkeypatch.setattr("th_memory_core.startup.opening.HOOK_BUSY_TIMEOUT_S", 0.01)
    git(Path(shop.session.directory), "checkout", "-B", branch := "billing")
    shop.begin("Rename the billing module")
    hook.after_tool(shop.session, hook.ToolCall(tool="Edit", paths=("billing.py",), edits=True))
    with closing(apsw.Connection(str(db))) as holder:
        holder.execute(lock)
        shop.begin("Add a test for <private>the client zzleak corp</private> today")
        repeat_it_everywhere(shop.session, git)
        assert files_holding("zzleak") == []
    inside = repeat_it_everywhere(shop.session, git)
    hook.prompt(inside, "Now add the index")
    hook.prompt(inside, "The job for zzleak has ended", author="program")
    repeat_it_everywhere(shop.session, git)

    assert files_holding("zzleak") == []
    git(Path(shop.session.directory), "checkout", "-B", branch)
    assert (shop.memory.handoff().task, shop.memory.handoff().files) == (
        "Now add the index (after: Rename the billing module)",
        ("billing.py",),
    )


def test_it_covers_a_subagent_and_a_resumed_conversation_but_no_other(shop, git, sql, files_holding):
    shop.begin("<private>zzleak</private>")
    sql("DELETE FROM sessions")
    subagent = shop.session.replace(session_id="child")
    hook.briefing(subagent.replace(parent_id=shop.session.session_id))
    repeat_it_everywhere(subagent, git)
    repeat_it_everywhere(shop.session, git)
    assert files_holding("zzleak") == []

    hook.after_tool(shop.new_session().session, hook.ToolCall(tool="Bash", command="make zzpublic"))
    assert files_holding("zzpublic")


@pytest.mark.parametrize("name", ["<private>zzleak</private>", "them"])
def test_backfill_learns_nothing_from_the_calls_that_follow_it(shop, files_holding, name):
    root = shop.session.directory
    past = PastEvent(host="claude", session_id=shop.session.session_id, directory=root, at="2026-01-01", text="")
    events = [
        past.replace(text=f"Add a test for {name}"),
        past.replace(text="Now run it", root=root, directory=f"{root}/zzleak"),
        past.replace(kind="command", text="pytest zzleak.py", error=NO_PYTEST),
        past.replace(kind="command", text="uv run pytest zzleak.py"),
    ]
    report = shop.memory.backfill(events, apply=True)
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command="cat zzleak.py"))

    is_public = name == "them"
    assert (report.prompts, bool(files_holding("zzleak"))) == (2, is_public)


@pytest.mark.parametrize(
    ("hidden", "saved"),
    [("Quixley", "Client Quixley's invoices go monthly"), ("บริษัทมะลิวัลย์", "ส่งบิลให้มะลิวัลย์"), ("蓝鲸科技", "蓝鲸按月付款")],
)
def test_the_agent_cannot_save_private_words_in_that_turn(shop, sql, hidden, saved):
    known = shop.save("Invoices are sent by mail")
    shop.begin(f"The client is <private>{hidden}</private> and wants monthly invoices")
    for save in (
        lambda: shop.memory.remember(saved),
        lambda: shop.memory.remember("Invoices go monthly", cues=saved),
        lambda: shop.memory.remember(key="client", value=saved, category="other"),
        lambda: shop.memory.save_lesson("Billing", "Sent it weekly", saved),
        lambda: shop.memory.update(known.id, content=saved),
    ):
        with pytest.raises(InvalidInputError, match="private") as refusal:
            save()
        assert api.error_line(refusal.value, str).endswith("leave out what is private")
    shop.save("The client wants monthly invoices")
    assert [record.content for record in shop.stored()] == ["The client wants monthly invoices", known.content]

    shop.end()
    assert sql("SELECT private_words FROM sessions") == [(None,)]
    assert shop.save(saved).content == saved

import json
from pathlib import Path

import pytest

from th_memory_core import InvalidInputError, PastEvent, hook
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

"""Every column that can hold text is accounted for, so that `forget` cannot miss a new one."""

import json
from pathlib import Path

from th_memory_core import hook

WORD = "zzmarmotword"
SECRET = f"The codename is {WORD}"

# The test below puts the word into each of these, and then finds it nowhere.
ERASED = {
    "memories": "content summary key slot metadata cues paths blocks situation mistake correction source_file",
    "links": "before_merge",
    "mentions": "notes",
    "mention_checks": "gone watched",
    "announcements": "blocked",
    "interactions": "content command paths",
    "exchanges": "prompt answer",
    "exchange_files": "path",
    "clauses": "text",
    "exchange_terms_data": "block",
    "exchange_vocabulary": "term",
    "profile": "content",
    "followed_sections": "file",
    "terms": "term",
    "postings": "term",
    "sync_inbox": "value",
}
# These go with the rest of their row.
WITH_THE_ROW = {
    "memories": "category",
    "exchanges": "branch",
    "clauses": "signature",
    "exchange_fixes": "signature error failed worked",
    "exchange_terms": "terms",
    "exchange_terms_idx": "term",
    "exchange_terms_docsize": "sz",
    "search_entries": "signature",
    "postings": "members",
    "vectors": "vector",
}
# The next sync drops the text from these.
ENCRYPTED = {"sync_shards": "sealed"}
# Ids, times, hashes, folders and words from a fixed list, in whichever table.
PLAIN = """uid kept_uid type status source scope owner origin learned_by relation kind author route host tool model day
    project_id former_id session_id user_id event_id checkout directory fingerprint digest
    at until valid_from valid_until previous_until told_until last_run last_write"""
PLAIN_IN = {
    "sessions": "shown scheduled private_words forgotten errors",
    "beliefs": "rules memories",
    "profile": "section",
    "exchange_terms_config": "k v",
    "exchange_terms_idx": "segid pgno",
    "exchange_vocabulary": "doc cnt",
    "dismissed_repeats": "fingerprints",
    "tallies": "name",
    "daily_counts": "name",
    "options": "name value",
    "followed_files": "path name state heading problems notice",
    "phrases": "head phrase concept",
    "sync_shards": "name",
    "sync_files": "machine name stamp",
    "sync_outbox": "key shard",
    "sync_inbox": "key",
}


def spelled(*groups):
    return {(table, column) for group in groups for table, columns in group.items() for column in columns.split()}


def text_columns(sql):
    return set(
        sql("""SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND c.type NOT IN ('INTEGER', 'REAL')""")
    )


def test_every_text_column_is_accounted_for(memory, sql):
    memory.stats()
    unknown = {
        (table, column)
        for table, column in text_columns(sql) - spelled(ERASED, WITH_THE_ROW, ENCRYPTED, PLAIN_IN)
        if not (column in PLAIN.split() or column.endswith("_at"))
    }
    assert unknown == set(), "make `forget` erase it and add it to ERASED, or say here why it holds no text"


def test_forget_empties_each_column_that_holds_text(shop, sql, files_holding):
    memory, edit = shop.memory, hook.ToolCall(tool="Edit", paths=(f"{WORD}.md",), edits=True)
    shop.begin(f"Write down that the codename is {WORD}")
    hook.after_tool(shop.session, edit)
    hook.after_tool(shop.session, hook.ToolCall(tool="Bash", command=f"echo {SECRET}"))
    hook.turn_ended(shop.session, SECRET)
    kept = memory.remember(SECRET, cues=WORD, paths=[f"{WORD}/**"], blocks=[f"deploy {WORD}"]).memory
    memory.update(kept.id, summary=WORD, metadata={"name": WORD})
    memory.remember(category="other", key=WORD, value="yes")
    memory.save_lesson(f"naming {WORD}", f"said {WORD} aloud", f"whisper {WORD}")
    memory.remember(WORD)
    shop.commit({f"docs/{WORD}.md": "notes"})
    memory.remember(f"Read docs/{WORD}.md")
    shop.commit({})
    memory.merge(memory.remember(f"Tea is served in {WORD}", cues="tea", paths=["tea"]).memory.id, kept.id)
    (team := Path(shop.session.directory, ".th-memory")).mkdir()
    memory.trust()
    (team / f"{WORD}.md").write_text(f"Releases are named after {WORD}")
    memory.distill()
    ids = [record.id for record in shop.stored()]
    sql("INSERT INTO sync_inbox VALUES ('memory', ?, '', ?)", (json.dumps([kept.uid]), SECRET))

    holding = {
        (table, column)
        for table, column in text_columns(sql)
        if sql(f"SELECT 1 FROM {table} WHERE instr(lower({column}), ?)", (WORD,))
    }
    assert holding == spelled(ERASED)
    memory.forget_many(ids)
    assert files_holding(WORD) == []

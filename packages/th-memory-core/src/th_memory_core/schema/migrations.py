"""The layout of the store, as numbered steps. A released step is never edited: add one."""

from __future__ import annotations

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

APPLICATION_ID = 0x74684D65  # "thMe"

_VERSION_1 = """
CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    content TEXT NOT NULL,
    summary TEXT,
    status TEXT NOT NULL,
    source TEXT NOT NULL,
    trusted INTEGER NOT NULL,
    reviewed INTEGER NOT NULL,
    confidence REAL NOT NULL,
    importance REAL NOT NULL,
    salience REAL NOT NULL,
    scope TEXT NOT NULL,
    project_id TEXT,
    session_id TEXT,
    user_id TEXT,
    category TEXT,
    key TEXT,
    valid_from TEXT NOT NULL,
    valid_until TEXT,
    origin TEXT,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    used_at TEXT,
    use_count INTEGER NOT NULL,
    metadata TEXT,
    owner TEXT NOT NULL, -- the scope and its id as one value
    slot TEXT,           -- a preference's category and key in one spelling
    CHECK (valid_until IS NULL OR valid_from <= valid_until),
    CHECK (status != 'superseded' OR valid_until IS NOT NULL)
) STRICT;
CREATE INDEX memories_by_slot ON memories (slot, owner, coalesce(valid_until, '~')) WHERE slot IS NOT NULL;
CREATE INDEX memories_by_prominence ON memories (owner, type, 2 * importance + confidence + salience);
CREATE INDEX memories_to_review ON memories (id) WHERE NOT reviewed;

CREATE TABLE links (
    source_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    relation TEXT NOT NULL,
    target_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    confidence REAL NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (source_id, relation, target_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target_id);

CREATE TABLE interactions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    host TEXT,
    session_id TEXT,
    project_id TEXT,
    directory TEXT,
    tool TEXT,
    event_id TEXT,
    learned INTEGER NOT NULL
) STRICT;
-- Memory ids stay short and dense, and no id names both a memory and an interaction.
INSERT INTO sqlite_sequence VALUES ('interactions', 1000000000);
CREATE INDEX interactions_by_time ON interactions (at);
CREATE INDEX interactions_by_session ON interactions (session_id);
CREATE INDEX interactions_to_learn ON interactions (at) WHERE NOT learned;

-- Which prompts a memory was learned from.
CREATE TABLE sources (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    interaction_id INTEGER NOT NULL REFERENCES interactions ON DELETE CASCADE,
    PRIMARY KEY (interaction_id, memory_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sources_by_memory ON sources (memory_id);

-- Outlives pruning and forgetting, so that backfill never takes a prompt twice.
CREATE TABLE seen_prompts (
    session_id TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (session_id, checksum)
) STRICT, WITHOUT ROWID;

-- Hashes of what was forgotten, so that older prompts do not teach it again.
CREATE TABLE forgotten (digest BLOB PRIMARY KEY, at TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- What pruned interactions added up to. `project_id` is '' for none.
CREATE TABLE tallies (
    project_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (project_id, kind, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE profile (
    owner TEXT NOT NULL,
    section TEXT NOT NULL,
    content TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    PRIMARY KEY (owner, section)
) STRICT;

CREATE TABLE checkouts (fingerprint TEXT PRIMARY KEY, project_id TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE former_projects (
    project_id TEXT NOT NULL,
    former_id TEXT NOT NULL,
    PRIMARY KEY (project_id, former_id)
) STRICT, WITHOUT ROWID;

-- What each conversation has been shown: `shown` is a JSON array of memory ids.
CREATE TABLE conversations (
    session_id TEXT PRIMARY KEY,
    briefed INTEGER NOT NULL,
    shown TEXT NOT NULL,
    deferred INTEGER NOT NULL,
    unanswered_id INTEGER,
    updated_at TEXT NOT NULL
) STRICT;

CREATE TABLE hook_runs (host TEXT PRIMARY KEY, last_run TEXT NOT NULL, last_write TEXT) STRICT, WITHOUT ROWID;
CREATE TABLE options (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- Everything below is derived from `memories` and the glossary, and can be rebuilt.
CREATE TABLE search_state (version INTEGER NOT NULL, memories INTEGER NOT NULL, length REAL NOT NULL) STRICT;
INSERT INTO search_state VALUES (0, 0, 0);
CREATE TABLE search_entries (
    id INTEGER PRIMARY KEY,
    length REAL NOT NULL,
    checksum INTEGER NOT NULL,
    signature BLOB NOT NULL
) STRICT;
CREATE INDEX search_entries_by_checksum ON search_entries (checksum);
CREATE TABLE terms (term TEXT PRIMARY KEY, memories INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE postings (
    term TEXT NOT NULL,
    block INTEGER NOT NULL,
    members BLOB NOT NULL,
    PRIMARY KEY (term, block)
) STRICT, WITHOUT ROWID;
CREATE TABLE phrases (
    head TEXT NOT NULL,
    phrase TEXT NOT NULL,
    concept TEXT NOT NULL,
    is_example INTEGER NOT NULL,
    PRIMARY KEY (head, phrase, concept)
) STRICT, WITHOUT ROWID;
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory_id INTEGER NOT NULL UNIQUE REFERENCES memories ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
) STRICT;
"""

_VERSION_2 = """
ALTER TABLE forgotten RENAME TO suppressions;
ALTER TABLE conversations RENAME TO sessions;

-- `paths`, `blocks` and `files` hold one item a line, or NULL for none.
ALTER TABLE memories ADD COLUMN tentative INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN cues TEXT;
ALTER TABLE memories ADD COLUMN paths TEXT;
ALTER TABLE memories ADD COLUMN blocks TEXT;
ALTER TABLE memories ADD COLUMN situation TEXT;
ALTER TABLE memories ADD COLUMN mistake TEXT;
ALTER TABLE memories ADD COLUMN correction TEXT;
ALTER TABLE memories ADD COLUMN archived_at TEXT;
ALTER TABLE memories ADD COLUMN source_file TEXT;
ALTER TABLE memories ADD COLUMN checkout TEXT;
CREATE INDEX memories_tentative ON memories (owner) WHERE tentative;
CREATE INDEX memories_with_paths ON memories (owner) WHERE paths IS NOT NULL;
CREATE INDEX memories_with_blocks ON memories (owner) WHERE blocks IS NOT NULL;
CREATE INDEX memories_with_limits ON memories (id)
WHERE status = 'archived' OR valid_until IS NOT NULL OR valid_from != created_at OR slot IS NOT NULL;
CREATE INDEX memories_by_source_file ON memories (source_file) WHERE source_file IS NOT NULL;

-- A checksum of the git config for which git itself had to name the project.
ALTER TABLE checkouts ADD COLUMN unusual_config INTEGER;

-- On a `supersedes` link, the end that its target had before, so that the replacement can be undone.
ALTER TABLE links ADD COLUMN previous_until TEXT;

ALTER TABLE interactions ADD COLUMN author TEXT NOT NULL DEFAULT 'user';
ALTER TABLE interactions ADD COLUMN command TEXT;
ALTER TABLE interactions ADD COLUMN exit_status INTEGER;
ALTER TABLE interactions ADD COLUMN paths TEXT;
ALTER TABLE interactions ADD COLUMN reflected INTEGER NOT NULL DEFAULT 0;
ALTER TABLE interactions ADD COLUMN backfilled_at TEXT;

ALTER TABLE sessions ADD COLUMN host TEXT;
ALTER TABLE sessions ADD COLUMN project_id TEXT;
ALTER TABLE sessions ADD COLUMN directory TEXT;
ALTER TABLE sessions ADD COLUMN prompted_at TEXT;
ALTER TABLE sessions ADD COLUMN private_turn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN checks INTEGER NOT NULL DEFAULT 0;
-- A JSON array: checksums of the calls that a guard has stopped since the last prompt.
ALTER TABLE sessions ADD COLUMN stopped TEXT NOT NULL DEFAULT '[]';
-- A JSON array: ids of the logged failures of the environment that may yet be fixed.
ALTER TABLE sessions ADD COLUMN failures TEXT NOT NULL DEFAULT '[]';

-- The sessions in which a tentative memory was said or shown again. It outlives pruning.
CREATE TABLE repetitions (
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (memory_id, session_id)
) STRICT, WITHOUT ROWID;

-- Writes that the user has not been told of yet.
CREATE TABLE announcements (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    route TEXT NOT NULL,
    session_id TEXT,
    at TEXT NOT NULL
) STRICT;

CREATE TABLE handoffs (
    session_id TEXT PRIMARY KEY,
    project_id TEXT,
    host TEXT NOT NULL,
    task TEXT,
    files TEXT,
    branch TEXT,
    answer TEXT,
    updated_at TEXT NOT NULL
) STRICT;

-- What the hooks did each day, such as reminders given and calls stopped.
CREATE TABLE daily_counts (
    day TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (day, name)
) STRICT, WITHOUT ROWID;

-- Every forgotten memory, so that no other machine brings it back.
CREATE TABLE tombstones (uid TEXT PRIMARY KEY, at TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- What the user keeps out of the log, from hooks and from backfill alike.
CREATE TABLE excluded_sessions (session_id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE excluded_projects (project_id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Projects whose team files may reach an agent, and each checkout's files as they were last read.
CREATE TABLE trusted_projects (project_id TEXT PRIMARY KEY, at TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE team_folders (
    checkout TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    skipped TEXT, -- a line for each file that gives no memory
    notice TEXT   -- what the user has not been told yet
) STRICT, WITHOUT ROWID;

-- Sync. The replicated documents are kept as they are sent, encrypted; `sync_files` lists the target's files that they
-- already include.
CREATE TABLE sync_shards (name TEXT PRIMARY KEY, digest TEXT NOT NULL, sealed BLOB NOT NULL) STRICT;
CREATE TABLE sync_files (
    machine TEXT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (machine, name)
) STRICT, WITHOUT ROWID;
-- What changed here and is not in the documents yet, and the reverse. A key is a JSON array.
CREATE TABLE sync_outbox (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    shard TEXT,
    PRIMARY KEY (kind, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_outbox_by_shard ON sync_outbox (shard);
CREATE TABLE sync_inbox (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    at TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (key, kind)
) STRICT;
CREATE INDEX sync_inbox_in_order ON sync_inbox (kind, at);
-- Memories that said the same as another, which took their place.
CREATE TABLE sync_duplicates (
    uid TEXT NOT NULL,
    kept_uid TEXT NOT NULL,
    PRIMARY KEY (uid, kept_uid)
) STRICT, WITHOUT ROWID;
-- Memories from a clock that runs ahead. Until `until`, their rows have `at` in place of the times still to come.
CREATE TABLE sync_early (uid TEXT PRIMARY KEY, at TEXT NOT NULL, until TEXT NOT NULL, valid_from TEXT NOT NULL) STRICT;
"""


def _to_version_1(db: apsw.Connection) -> None:
    db.execute(_VERSION_1)


def _to_version_2(db: apsw.Connection) -> None:
    db.execute(_VERSION_2)
    lessons = db.execute("SELECT id, content FROM memories WHERE type = 'LESSON' AND content GLOB 'Situation: *'")
    for memory_id, content in lessons.fetchall():
        situation, _, rest = str(content).removeprefix("Situation: ").partition(" | Mistake: ")
        mistake, _, correction = rest.partition(" | Correction: ")
        if correction:
            sql = "UPDATE memories SET situation = ?, mistake = ?, correction = ? WHERE id = ?"
            db.execute(sql, (situation, mistake, correction, memory_id))


# Step n takes a store from version n - 1 to n, inside the upgrade's transaction. It calls no other module of ours,
# whose behaviour may change.
MIGRATIONS: list[Callable[[apsw.Connection], object]] = [_to_version_1, _to_version_2]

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


_VERSION_3 = """
-- Who worded a captured memory, if not the word rules: `reflect` or `fix`. A section has `file`.
ALTER TABLE memories ADD COLUMN learned_by TEXT;
UPDATE memories SET learned_by = metadata ->> 'learned_by',
    metadata = nullif(json_remove(metadata, '$.learned_by'), '{}')
WHERE metadata ->> 'learned_by' IN ('reflect', 'fix', 'file');

-- Why a memory supersedes or overrides another: `version`, `replacement` or `merge`.
ALTER TABLE links ADD COLUMN kind TEXT;
-- On a merge, the kept memory's fields as they were before it, as JSON, until that memory changes again.
ALTER TABLE links ADD COLUMN before_merge TEXT;
UPDATE links SET kind = CASE
    WHEN target_id IN (SELECT value FROM memories m, json_each(m.metadata, '$.merged_from') j
        WHERE m.id = source_id AND typeof(j.key) = 'integer' AND j.type = 'integer') THEN 'merge'
    WHEN confidence = 0.8 THEN 'replacement'
    WHEN confidence = 0.9 THEN 'version' END
WHERE relation IN ('supersedes', 'overrides');
UPDATE memories SET metadata = json_set(metadata, '$.merged_from', json((
    SELECT json_group_array(json(metadata -> j.fullkey)) FROM json_each(metadata, '$.merged_from') j
    WHERE j.type != 'integer'
        OR j.value NOT IN (SELECT target_id FROM links WHERE source_id = memories.id AND kind = 'merge'))))
WHERE id IN (SELECT source_id FROM links WHERE kind = 'merge');
UPDATE memories SET metadata = nullif(json_remove(metadata, '$.merged_from'), '{}')
WHERE id IN (SELECT source_id FROM links WHERE kind = 'merge') AND metadata -> 'merged_from' = '[]';

-- Nobody sees both sides of a conflict between two projects, so nobody could settle it.
WITH RECURSIVE sees (project_id, former_id) AS (
    SELECT project_id, former_id FROM former_projects
    UNION SELECT sees.project_id, f.former_id FROM sees JOIN former_projects f ON f.project_id = sees.former_id)
DELETE FROM links WHERE relation = 'contradicts' AND EXISTS (
    SELECT 1 FROM memories s, memories t
    WHERE s.id = source_id AND t.id = target_id AND s.scope = 'PROJECT' AND t.scope = 'PROJECT'
        AND s.project_id != t.project_id
        AND (s.project_id, t.project_id) NOT IN sees AND (t.project_id, s.project_id) NOT IN sees);

-- What the word rules only propose waits for the end of its turn, and lapses if the agent saves something in it.
ALTER TABLE interactions ADD COLUMN proposals_due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE interactions ADD COLUMN agent_saved INTEGER NOT NULL DEFAULT 0;
CREATE INDEX interactions_with_proposals ON interactions (session_id) WHERE proposals_due AND NOT agent_saved;
DROP TABLE repetitions;

-- The user is asked once to look at what the word rules made firm while they still could.
INSERT INTO options SELECT 'captured_review_due', '' FROM memories
WHERE NOT reviewed AND NOT tentative AND source = 'captured' AND learned_by IS NOT 'reflect' LIMIT 1;

-- Up to this memory, a save's conversation was guessed from the time of day, even for one that was added by hand.
INSERT INTO options SELECT 'last_guessed_origin', max(id) FROM memories
WHERE origin IS NOT NULL AND source IN ('explicit', 'corrected') HAVING count(*);

ALTER TABLE sessions DROP COLUMN checks;
ALTER TABLE sessions DROP COLUMN stopped;
-- Whether the agent has been asked to save, and whether it is still at work on the last prompt.
ALTER TABLE sessions ADD COLUMN guided INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN in_turn INTEGER NOT NULL DEFAULT 0;
-- Set by the first `<private>` text, which any later answer may repeat.
ALTER TABLE sessions ADD COLUMN had_private INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET had_private = private_turn;
-- JSON arrays of fingerprints: of this turn's private words, and for each text that was forgotten while it was at work.
ALTER TABLE sessions ADD COLUMN private_words TEXT;
ALTER TABLE sessions ADD COLUMN forgotten TEXT NOT NULL DEFAULT '[]';
CREATE INDEX sessions_with_private_words ON sessions (updated_at) WHERE private_words IS NOT NULL;
-- It has been told of every change while the store has this stamp, until a memory begins or ends by the clock.
ALTER TABLE sessions ADD COLUMN told_stamp INTEGER;
ALTER TABLE sessions ADD COLUMN told_until TEXT;
-- What its agent takes to hold: a JSON object of ids and checksums, and a compressed bitmap of the firm rules.
CREATE TABLE beliefs (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE ON UPDATE CASCADE,
    last_id INTEGER,
    rules BLOB,
    memories TEXT NOT NULL
) STRICT;
-- Random, since a count would come round again after a restore. Using a memory sets neither of the two columns.
CREATE TABLE changes (stamp INTEGER NOT NULL) STRICT;
INSERT INTO changes VALUES (0);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN UPDATE changes SET stamp = random(); END;
CREATE TRIGGER memory_changed AFTER UPDATE OF valid_until, archived_at ON memories
BEGIN UPDATE changes SET stamp = random(); END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN UPDATE changes SET stamp = random(); END;
CREATE TRIGGER link_added AFTER INSERT ON links BEGIN UPDATE changes SET stamp = random(); END;
CREATE TRIGGER link_changed AFTER UPDATE OF created_at ON links BEGIN UPDATE changes SET stamp = random(); END;
CREATE TRIGGER link_deleted AFTER DELETE ON links BEGIN UPDATE changes SET stamp = random(); END;
-- A JSON array: checksums of the prompts that its agent has scheduled for itself.
ALTER TABLE sessions ADD COLUMN scheduled TEXT NOT NULL DEFAULT '[]';

-- Earlier rules let more secrets through, so what they let in is masked again.
INSERT INTO options SELECT 'masks_owed', ''
WHERE EXISTS (SELECT 1 FROM memories) OR EXISTS (SELECT 1 FROM interactions);

-- The memory's guards before the writes that the user has yet to be told of.
ALTER TABLE announcements ADD COLUMN blocked TEXT;

-- A prompt and the agent's answer. The long texts come last, so that reading the other columns stays cheap.
CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    host TEXT,
    session_id TEXT,
    project_id TEXT,
    interaction_id INTEGER UNIQUE, -- its prompt in the log, which is pruned sooner
    directory TEXT,
    checkout TEXT,
    branch TEXT,
    author TEXT NOT NULL,
    headless INTEGER NOT NULL DEFAULT 0,
    sealed INTEGER NOT NULL DEFAULT 0, -- something was kept out of it, so backfill adds nothing
    indexed INTEGER NOT NULL DEFAULT 0,
    prompt TEXT NOT NULL,
    answer TEXT
) STRICT;
-- No id names both an exchange and a memory or an interaction.
INSERT INTO sqlite_sequence VALUES ('exchanges', 2000000000);
CREATE INDEX exchanges_by_session ON exchanges (session_id, at);
CREATE INDEX exchanges_by_project ON exchanges (project_id, updated_at);
CREATE INDEX exchanges_to_index ON exchanges (id) WHERE NOT indexed;

CREATE VIRTUAL TABLE exchange_terms USING fts5(
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '._/:-\\+#@'");
CREATE VIRTUAL TABLE exchange_vocabulary USING fts5vocab(exchange_terms, row);
CREATE TRIGGER exchange_deleted AFTER DELETE ON exchanges WHEN old.indexed
BEGIN DELETE FROM exchange_terms WHERE rowid = old.id; END;
CREATE TRIGGER exchange_changed AFTER UPDATE OF indexed ON exchanges WHEN old.indexed AND NOT new.indexed
BEGIN DELETE FROM exchange_terms WHERE rowid = old.id; END;

CREATE TABLE exchange_files (
    id INTEGER PRIMARY KEY,
    exchange_id INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    path TEXT NOT NULL,
    UNIQUE (exchange_id, path)
) STRICT;
CREATE INDEX exchange_files_by_path ON exchange_files (path);

-- A command that failed with `error`, and what then worked. While it is open, `worked` has the steps so far.
CREATE TABLE exchange_fixes (
    exchange_id INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    signature INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    at TEXT NOT NULL,
    error TEXT NOT NULL,
    failed TEXT NOT NULL,
    worked TEXT NOT NULL,
    PRIMARY KEY (exchange_id, signature)
) STRICT, WITHOUT ROWID;
CREATE INDEX exchange_fixes_by_signature ON exchange_fixes (signature);
CREATE INDEX open_failures ON exchange_fixes (at) WHERE is_open;

-- The turns in which a memory was saved. If it is `traced` to the prompt, the two are forgotten together.
CREATE TABLE exchange_memories (
    exchange_id INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    traced INTEGER NOT NULL,
    PRIMARY KEY (exchange_id, memory_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX exchange_memories_by_memory ON exchange_memories (memory_id);

-- The clauses of each project's latest prompts, among which repeats are found.
CREATE TABLE clauses (
    id INTEGER PRIMARY KEY,
    exchange_id INTEGER NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    project_id TEXT,
    at TEXT NOT NULL,
    text TEXT NOT NULL,
    signature TEXT NOT NULL,
    raised INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX clauses_by_exchange ON clauses (exchange_id);
CREATE INDEX clauses_by_time ON clauses (project_id, at, id, signature, exchange_id);
CREATE TRIGGER prompt_changed AFTER UPDATE OF prompt ON exchanges WHEN old.prompt != new.prompt
BEGIN DELETE FROM clauses WHERE exchange_id = old.id; END;

-- It outlives the prompts and the project, so it has only checksums.
CREATE TABLE dismissed_repeats (id INTEGER PRIMARY KEY, project INTEGER NOT NULL, fingerprints TEXT NOT NULL) STRICT;

-- Each logged prompt becomes an exchange, and a hand-off the answer and the files of its conversation's last one.
INSERT INTO exchanges (at, updated_at, host, session_id, project_id, interaction_id, directory, author, prompt)
SELECT at, at, host, session_id, project_id, id, directory, author, content FROM interactions WHERE kind = 'prompt'
ORDER BY at, id;
INSERT INTO exchange_memories
SELECT e.id, memory_id, true FROM sources JOIN exchanges e USING (interaction_id);
INSERT INTO exchanges (at, updated_at, host, session_id, project_id, author, prompt)
SELECT updated_at, updated_at, host, session_id, project_id, 'user', coalesce(task, '') FROM handoffs
WHERE session_id NOT IN (SELECT session_id FROM exchanges WHERE session_id IS NOT NULL);
CREATE TEMP VIEW last_exchanges AS
SELECT *, (SELECT id FROM exchanges e WHERE e.session_id = h.session_id ORDER BY at DESC, id DESC) AS last_id
FROM handoffs h;
UPDATE exchanges SET answer = h.answer, branch = h.branch, updated_at = h.updated_at
FROM last_exchanges h WHERE id = last_id;
INSERT OR IGNORE INTO exchange_files (exchange_id, path)
SELECT last_id, value FROM last_exchanges, json_each('[' || replace(
    replace(json_quote(files), '\\\\', '\\u005c'), '\\n', '","') || ']')
WHERE files IS NOT NULL ORDER BY last_id, key DESC;
DROP VIEW last_exchanges;
DROP TABLE handoffs;
ALTER TABLE sessions DROP COLUMN failures;
-- The signatures of the errors for which it was shown an earlier fix, and of those for which it was asked for a lesson.
ALTER TABLE sessions ADD COLUMN errors TEXT NOT NULL DEFAULT '[[], []]';

INSERT INTO options
SELECT 'repair_notice', 'th-memory now keeps your prompts and the agent''s answers, masked, for a year (or for '
    || 'RETENTION_DAYS, if you set that), so that agents can search them. To keep less, set MEMORY_HISTORY_DAYS, or '
    || 'MEMORY_HANDOFF=off for no answers. `th-memory backfill --apply` adds your earlier conversations.'
WHERE EXISTS (SELECT 1 FROM memories) OR EXISTS (SELECT 1 FROM interactions) OR EXISTS (SELECT 1 FROM hook_runs)
ON CONFLICT DO UPDATE SET value = value || char(10) || excluded.value;

-- `notes` has a line for each path, script, dependency and version that a memory names, and that was seen to exist.
CREATE TABLE mentions (
    memory_id INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    notes TEXT,
    noted_in INTEGER NOT NULL,
    asked_at TEXT
) STRICT;
CREATE INDEX mentions_with_notes ON mentions (memory_id) WHERE notes NOT NULL;
CREATE TRIGGER memory_reworded AFTER UPDATE OF content, project_id ON memories
WHEN old.content != new.content OR old.project_id IS NOT new.project_id
BEGIN DELETE FROM mentions WHERE memory_id = old.id; END;

-- How a memory stands in a checkout, for as long as the `watched` files keep their `stamp`.
CREATE TABLE mention_checks (
    memory_id INTEGER NOT NULL REFERENCES mentions ON DELETE CASCADE,
    checkout TEXT NOT NULL,
    directory TEXT NOT NULL,
    gone TEXT,
    watched TEXT,
    stamp INTEGER NOT NULL,
    all_found INTEGER NOT NULL,
    PRIMARY KEY (memory_id, checkout)
) STRICT, WITHOUT ROWID;

-- The rule files, hosts' notes and team's folders that this machine follows, has offered to, or has stopped following.
CREATE TABLE followed_files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    host TEXT,
    heading TEXT,
    directory TEXT,
    project_id TEXT,
    user_id TEXT,
    trusted INTEGER NOT NULL,
    fingerprint TEXT,
    problems TEXT,
    notice TEXT
) STRICT;
DROP TABLE team_folders;

-- Which of its files say a memory. Only the machine that follows a file has these rows.
CREATE TABLE followed_sections (
    file_id INTEGER NOT NULL REFERENCES followed_files ON DELETE CASCADE,
    file TEXT NOT NULL,
    memory_id INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (file_id, file, memory_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX followed_sections_by_memory ON followed_sections (memory_id);
CREATE INDEX memories_followed ON memories (owner, status, source_file, checkout)
WHERE source_file IS NOT NULL AND (checkout IS NOT NULL OR source_file NOT GLOB '.th-memory/*')
    AND status != 'superseded';
-- If another machine ends a section that a file here still has, the file is read again.
CREATE TRIGGER section_ended AFTER UPDATE OF status ON memories
WHEN new.status = 'superseded' AND old.source_file IS NOT NULL
BEGIN UPDATE followed_files SET fingerprint = NULL
    WHERE id IN (SELECT file_id FROM followed_sections WHERE memory_id = new.id); END;
-- When a memory that the user has shared changes, it is paired with the team's copy anew.
CREATE TRIGGER shared_added AFTER INSERT ON memories WHEN new.source_file GLOB '.th-memory/*' AND new.checkout IS NULL
BEGIN UPDATE followed_files SET fingerprint = NULL WHERE kind = 'team' AND fingerprint != 'unread'; END;
CREATE TRIGGER shared_changed AFTER UPDATE OF blocks ON memories
WHEN new.source_file GLOB '.th-memory/*' AND new.checkout IS NULL
BEGIN UPDATE followed_files SET fingerprint = NULL WHERE kind = 'team' AND fingerprint != 'unread'; END;

-- Each file that was imported is followed from when it is found, and so are the notes of a host whose notes were.
INSERT INTO followed_files (path, name, kind, state, project_id, user_id, trusted)
SELECT '', source_file, 'rules', 'imported', project_id, user_id, max(trusted) FROM memories
WHERE source_file NOT GLOB '.th-memory/*' AND metadata ->> 'host' IS NULL AND learned_by IS NOT 'file'
    AND (project_id IS NOT NULL OR substr(source_file, 1, 1) IN ('~', '/') OR source_file GLOB '?:*')
GROUP BY source_file, project_id, user_id;
INSERT INTO followed_files (path, name, kind, state, host, trusted)
SELECT DISTINCT metadata ->> 'host', metadata ->> 'host', 'host', 'followed', metadata ->> 'host', true FROM memories
WHERE source_file IS NOT NULL AND metadata ->> 'reader' = (SELECT value FROM options WHERE name = 'host_memory_reader');
-- An imported rule that the user has since confirmed, pinned or edited is theirs, and outlasts its file.
UPDATE memories SET source_file = NULL
WHERE source_file NOT GLOB '.th-memory/*' AND learned_by IS NOT 'file' AND status IN ('active', 'stale')
    AND updated_at != created_at;

-- Sharing a memory used to end it. It holds again, unless it was taken back or its copy was archived or replaced.
CREATE TEMP TABLE shared AS SELECT id,
    (SELECT previous_until FROM links WHERE target_id = own.id AND relation = 'supersedes') AS until
FROM memories own WHERE source_file GLOB '.th-memory/*' AND checkout IS NULL AND status = 'superseded' AND NOT EXISTS (
    SELECT 1 FROM links JOIN memories copy ON copy.id = source_id
    WHERE target_id = own.id AND relation = 'supersedes'
        AND (copy.checkout IS NULL OR copy.status NOT IN ('active', 'stale')))
    AND NOT EXISTS (SELECT 1 FROM memories other WHERE slot = own.slot AND owner = own.owner AND id > own.id);
UPDATE memories SET status = 'active', valid_until = until FROM shared WHERE memories.id = shared.id;
DELETE FROM links WHERE relation = 'supersedes' AND target_id IN (SELECT id FROM shared);
DROP TABLE shared;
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


def _to_version_3(db: apsw.Connection) -> None:
    db.execute(_VERSION_3)


# Step n takes a store from version n - 1 to n, inside the upgrade's transaction. It calls no other module of ours,
# whose behaviour may change.
MIGRATIONS: list[Callable[[apsw.Connection], object]] = [_to_version_1, _to_version_2, _to_version_3]

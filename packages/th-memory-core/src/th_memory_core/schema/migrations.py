"""The layout of the store, as numbered steps. A released step is never edited: add one."""

APPLICATION_ID = 0x74684D65  # "thMe"

_FIRST_LAYOUT = """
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

# Step n takes a store from schema version n - 1 to n.
MIGRATIONS = [_FIRST_LAYOUT]

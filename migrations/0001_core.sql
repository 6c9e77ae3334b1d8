-- The log. Everything but the local tables at the end is a projection of it.
CREATE TABLE events (
    n       INTEGER PRIMARY KEY, -- order of arrival in this store
    id      BLOB NOT NULL UNIQUE,
    command BLOB NOT NULL,
    replica BLOB NOT NULL,
    seq     INTEGER NOT NULL,
    lamport INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    session BLOB NOT NULL,
    subject BLOB NOT NULL,
    kind    TEXT NOT NULL,
    body    TEXT NOT NULL
);
CREATE INDEX events_subject ON events (subject, lamport);
CREATE INDEX events_session ON events (session, lamport);

-- One row: this replica's identity and counters.
CREATE TABLE clock (replica BLOB NOT NULL, seq INTEGER NOT NULL, lamport INTEGER NOT NULL);

CREATE TABLE records (
    id         BLOB NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    alias      TEXT NOT NULL COLLATE NOCASE,
    name       TEXT NOT NULL COLLATE NOCASE,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    heads      TEXT NOT NULL,
    fields     TEXT NOT NULL
);
CREATE INDEX records_name ON records (kind, name);

-- What tasks are selected and sorted by, kept narrow so that a scan is cheap.
CREATE TABLE tasks (
    id         BLOB PRIMARY KEY,
    status     TEXT NOT NULL,
    type       TEXT NOT NULL,
    priority   TEXT NOT NULL,
    deleted    INTEGER NOT NULL,
    blocked    INTEGER NOT NULL,
    offered    INTEGER NOT NULL, -- ready, deferral aside
    defer      TEXT NOT NULL,
    due        TEXT NOT NULL,
    parent     BLOB,
    holder     BLOB,
    change     TEXT,
    blockers   INTEGER NOT NULL,
    waiting    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    closed_at  INTEGER
) WITHOUT ROWID;
CREATE INDEX tasks_live ON tasks (priority, created_at) WHERE deleted = 0 AND status != 'closed';
CREATE INDEX tasks_offered ON tasks (priority, created_at) WHERE offered = 1;
CREATE INDEX tasks_status ON tasks (status, priority, created_at);
CREATE INDEX tasks_parent ON tasks (parent) WHERE parent IS NOT NULL;
CREATE INDEX tasks_holder ON tasks (holder) WHERE holder IS NOT NULL;
CREATE INDEX tasks_change ON tasks (change) WHERE change IS NOT NULL;

-- How many tasks have each combination, so that "50 of 233" needs no scan.
CREATE TABLE task_counts (
    status TEXT, type TEXT, priority TEXT, deleted INTEGER, blocked INTEGER, offered INTEGER, defer TEXT,
    n INTEGER NOT NULL,
    PRIMARY KEY (status, type, priority, deleted, blocked, offered, defer)
) WITHOUT ROWID;

-- The keyed fields that are looked up from the other end: labels, dependencies, files.
CREATE TABLE items (field TEXT, key TEXT, subject BLOB, PRIMARY KEY (field, key, subject)) WITHOUT ROWID;

CREATE TABLE entries (
    subject    BLOB,
    lamport    INTEGER,
    event      BLOB,
    part       INTEGER,
    kind       TEXT NOT NULL,
    type       TEXT NOT NULL,
    state      TEXT NOT NULL,
    alias      TEXT NOT NULL,
    session    BLOB NOT NULL,
    at         INTEGER NOT NULL,
    resolution TEXT NOT NULL,
    detail     TEXT NOT NULL,
    text       TEXT NOT NULL,
    PRIMARY KEY (subject, lamport, event, part)
) WITHOUT ROWID;
-- Only entries that have a state are ever named on a command line.
CREATE INDEX entries_alias ON entries (alias) WHERE state != '' OR type = 'decision';

-- Local tables: facts about this machine, never exported or synced.

CREATE TABLE callers (key TEXT PRIMARY KEY, session BLOB NOT NULL UNIQUE, process TEXT) WITHOUT ROWID;

-- The unfinished tasks that were worked on from each worktree.
CREATE TABLE worked (task BLOB, worktree TEXT, at INTEGER NOT NULL, PRIMARY KEY (task, worktree)) WITHOUT ROWID;
CREATE INDEX worked_worktree ON worked (worktree, at);

-- The branches of each worktree from which a change was written to.
CREATE TABLE change_branches (worktree TEXT, change BLOB, branch TEXT, PRIMARY KEY (worktree, change, branch)) WITHOUT ROWID;

-- What each worktree last rendered for a change, as JSON.
CREATE TABLE change_folders (worktree TEXT, change BLOB, memory TEXT NOT NULL, PRIMARY KEY (worktree, change)) WITHOUT ROWID;

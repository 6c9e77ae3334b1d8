-- Local. The tasks whose code each worktree carries, and the state in which td last saw it, as JSON.
CREATE TABLE carriers (
    worktree TEXT, task BLOB, began_at INTEGER NOT NULL, memory TEXT NOT NULL,
    PRIMARY KEY (worktree, task)
) WITHOUT ROWID;
CREATE INDEX carriers_latest ON carriers (worktree, began_at);
CREATE INDEX carriers_task ON carriers (task);

-- Work that is under way goes on in the worktree where it was last taken up.
INSERT INTO carriers SELECT worktree, task, max(at), '{"is_from_upgrade":true}' FROM worked GROUP BY task;

-- Local. The blobs that only one task has stored, which can go when that task no longer needs them.
CREATE TABLE sole_blobs (hash TEXT PRIMARY KEY, task BLOB NOT NULL) WITHOUT ROWID;
CREATE INDEX sole_blobs_task ON sole_blobs (task);

CREATE INDEX checkpoints_kept ON entries (subject, lamport) WHERE kind = 'checkpoint' AND state != 'dropped';

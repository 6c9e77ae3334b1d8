-- In `tasks`, `offered` is 2 where it depends on who asks, or when. These two columns then decide.
ALTER TABLE tasks ADD COLUMN assignee TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN parked_until TEXT NOT NULL DEFAULT ''; -- by a deferred or blocked ancestor
CREATE INDEX tasks_restricted ON tasks (priority, created_at) WHERE offered = 2;
CREATE INDEX tasks_open_children ON tasks (parent) WHERE parent IS NOT NULL AND deleted = 0 AND status != 'closed';
CREATE INDEX tasks_blockers ON tasks (priority, created_at) WHERE blockers > 0;

-- What the `coded` events of a task add up to, as JSON. Its commits and paths are in `items`.
CREATE TABLE footprints (task BLOB NOT NULL UNIQUE, footprint TEXT NOT NULL);

-- Local. For each task, the last session to claim it on this machine, and where its commits are made, as JSON.
CREATE TABLE tracks (task BLOB PRIMARY KEY, session BLOB NOT NULL, open_in TEXT, memory TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX tracks_open ON tracks (open_in) WHERE open_in IS NOT NULL;

-- Work that is under way is followed from its claim.
INSERT INTO tracks
SELECT c.task, t.holder, c.worktree, json_object(
    'worktree', c.worktree, 'began', ifnull(c.memory ->> 'began', ''), 'branch', ifnull(c.memory ->> 'branch', ''),
    'since', strftime('%Y-%m-%dT%H:%M:%SZ', max(c.began_at) / 1000000000, 'unixepoch'))
FROM carriers c CROSS JOIN tasks t ON t.id = c.task WHERE t.holder IN (SELECT session FROM callers) GROUP BY c.task;

-- Local. The files that a task had not committed when its worktree was last looked at.
CREATE TABLE dirty_paths (task BLOB, path TEXT, PRIMARY KEY (task, path)) WITHOUT ROWID;
CREATE INDEX dirty_paths_path ON dirty_paths (path);

-- Local. The files that two tasks are known to both change. `task` is the lesser id.
CREATE TABLE overlaps (task BLOB, other BLOB, path TEXT, PRIMARY KEY (task, other, path)) WITHOUT ROWID;

-- Local. What git last said of each footprint: the commits that landed it, or a default branch that lacked it.
CREATE TABLE landings (task BLOB PRIMARY KEY, footprint TEXT NOT NULL, proof TEXT, lacked_at TEXT) WITHOUT ROWID;
CREATE INDEX landings_open ON landings (task) WHERE proof IS NULL;

-- Local. What a session has yet to be told: an event by its `n`, or an overlap as JSON.
CREATE TABLE unheard (session BLOB NOT NULL, task BLOB, event INTEGER, overlap TEXT);
CREATE INDEX unheard_session ON unheard (session);
CREATE INDEX unheard_task ON unheard (task);

INSERT INTO unheard (session, event)
SELECT c.session, e.n FROM callers c CROSS JOIN events e ON e.subject = c.session
WHERE e.kind = 'set' AND e.body ->> 'field' = 'lost' AND e.body ->> 'value' IS NOT NULL;

-- What unfinished tasks need of a person, so that counting it reads no task. `event` and `part` name an entry.
CREATE TABLE needs (
    kind TEXT, at INTEGER, task BLOB, event BLOB, part INTEGER, PRIMARY KEY (kind, at, task, event, part)
) WITHOUT ROWID;
CREATE INDEX needs_task ON needs (task);

DROP INDEX tasks_holder;
CREATE INDEX tasks_holder ON tasks (holder, deleted, updated_at) WHERE holder IS NOT NULL;

-- Local. Each conversation that a hook has seen: who it calls td as, and the process that runs it, until it ends.
CREATE TABLE windows (
    conversation TEXT PRIMARY KEY, caller TEXT NOT NULL, process TEXT, is_subagent INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX windows_caller ON windows (caller, at);
CREATE INDEX windows_process ON windows (process, at);

-- Local. The holders' processes that a hook has found dead, which a command in a sandbox cannot see for itself.
CREATE TABLE dead_processes (process TEXT PRIMARY KEY) WITHOUT ROWID;

-- Local. How far each conversation has been followed, as JSON.
CREATE TABLE followed (
    conversation TEXT PRIMARY KEY, capture BLOB NOT NULL, at INTEGER NOT NULL, memory TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX followed_capture ON followed (capture);
CREATE INDEX followed_at ON followed (at);

-- The extract of a conversation, beside its task's checkpoints. It has no task until the conversation does.
CREATE TABLE captures (
    id BLOB NOT NULL UNIQUE, task BLOB, began_at INTEGER NOT NULL, at INTEGER NOT NULL,
    erasures INTEGER NOT NULL, title TEXT NOT NULL, extract TEXT NOT NULL
);
CREATE INDEX captures_task ON captures (task, began_at);

-- Local. The tokens that each session spent on each task, by the hour.
CREATE TABLE spent (
    task BLOB, session BLOB, at INTEGER, input INTEGER NOT NULL, output INTEGER NOT NULL,
    PRIMARY KEY (task, session, at)
) WITHOUT ROWID;

-- In `tasks`, `deleted` is 2 for work that is no task yet, which lists leave out too.
CREATE INDEX tasks_loose ON tasks (updated_at) WHERE deleted = 2 AND status != 'closed';

-- Notes that only their session sees. They are no events, so nothing that reads the log can pass them on.
CREATE TABLE ephemeral (session BLOB NOT NULL, task BLOB NOT NULL, at INTEGER NOT NULL, category TEXT NOT NULL, text TEXT NOT NULL);

-- What this store knows of each remote. All of it is local, and is learnt again if it is lost.

-- Stretches of `events.n` that the remote is known to hold.
CREATE TABLE remote_events (remote TEXT, first INTEGER, last INTEGER NOT NULL, PRIMARY KEY (remote, first)) WITHOUT ROWID;

-- By kind: the tip read of each ref, the blobs and commits held, the newest claim of each task, the batches set aside.
CREATE TABLE remote_facts (remote TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (remote, kind, key)) WITHOUT ROWID;

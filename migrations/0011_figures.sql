-- The text of a routine entry is kept in the log alone. Its row has the `n` of its event, and no `text`.
ALTER TABLE entries ADD COLUMN place INTEGER;

-- What the figures ask of every entry and task, so that they need to read none.
ALTER TABLE entries ADD COLUMN traits INTEGER;
ALTER TABLE tasks ADD COLUMN is_counted INTEGER;
ALTER TABLE tasks ADD COLUMN completed_at INTEGER;

-- FTS5 writes a segment for each so many bytes of new words, and must then merge them. Its default is 1 MiB.
INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);

-- The content of checkpoints. No event holds it, so this is not a projection and a rebuild leaves it alone.
CREATE TABLE blobs (
    hash TEXT NOT NULL UNIQUE, -- SHA-256 of the content, in lower-case hex
    data BLOB NOT NULL         -- the content as a zstd frame
) STRICT;

CREATE INDEX checkpoints_by_alias ON entries (alias) WHERE kind = 'checkpoint';

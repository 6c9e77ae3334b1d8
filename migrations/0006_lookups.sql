-- What waits for a person, without a pass over every decision.
CREATE INDEX entries_open ON entries (type, at) WHERE state = 'open';

-- Local. The digests of the lines and parts of what a worktree last wrote to a file, eight bytes each.
-- They are apart from `change_folders`, which every commit reads, since only an import needs them.
CREATE TABLE change_texts (
    worktree TEXT, change BLOB, path TEXT, file BLOB NOT NULL, digests BLOB NOT NULL,
    PRIMARY KEY (worktree, change, path)
);

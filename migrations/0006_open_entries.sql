-- What waits for a person, without a pass over every decision.
CREATE INDEX entries_open ON entries (type, at) WHERE state = 'open';

-- The words of each event, under its `events.n`. It holds no text, and only proposes what to read.
CREATE VIRTUAL TABLE search USING fts5 (words, content = '', columnsize = 0, tokenize = 'ascii');

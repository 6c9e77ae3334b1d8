-- The rebuild that follows every migration adds the stems that `recall` looks up to `search`.

-- Local, and empty without the feature `semantic`. What a model makes of each text, which is known by its digest.
CREATE TABLE vectors (subject BLOB NOT NULL, digest INTEGER NOT NULL, vector BLOB NOT NULL, UNIQUE (subject, digest));

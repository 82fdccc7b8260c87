CREATE TABLE hashes (key BLOB, field BLOB, value BLOB NOT NULL, PRIMARY KEY (key, field)) WITHOUT ROWID;
CREATE TABLE sets (key BLOB, member BLOB, PRIMARY KEY (key, member)) WITHOUT ROWID;
CREATE TABLE sorted_sets (key BLOB, member BLOB, score INTEGER NOT NULL, PRIMARY KEY (key, member)) WITHOUT ROWID;
CREATE INDEX sorted_sets_by_score ON sorted_sets (key, score);
-- A list's positions have no gaps, so an index into it is one lookup.
CREATE TABLE lists (key BLOB, position INTEGER, value BLOB NOT NULL, PRIMARY KEY (key, position)) WITHOUT ROWID;
-- Only hashes expire.
CREATE TABLE expiries (key BLOB PRIMARY KEY, at_ms INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX expiries_by_time ON expiries (at_ms);
PRAGMA user_version = 1;

-- What was imported, as it came.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, sha256 TEXT NOT NULL UNIQUE,
    vintage TEXT, imported TEXT NOT NULL, is_current INTEGER NOT NULL, codes INTEGER NOT NULL, terms INTEGER NOT NULL);
CREATE TABLE lines (source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, code TEXT NOT NULL, text TEXT NOT NULL, is_valid INTEGER NOT NULL);
CREATE TABLE terms (source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, code TEXT NOT NULL, term TEXT NOT NULL);

-- The rest follows from those, and is built again at each import.
CREATE TABLE entries (code TEXT PRIMARY KEY, own TEXT NOT NULL, text TEXT NOT NULL, retired INTEGER NOT NULL) WITHOUT ROWID;
-- What a search chooses among: each subheading, and each heading that has none.
CREATE TABLE units (id INTEGER PRIMARY KEY, code TEXT NOT NULL);
CREATE VIRTUAL TABLE unit_words USING fts5(own, heading, items, terms, content = '', tokenize = 'porter unicode61');
-- A heading's rowid is that of its first unit.
CREATE VIRTUAL TABLE heading_words USING fts5(own, lines, terms, content = '', tokenize = 'porter unicode61');

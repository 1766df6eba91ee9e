CREATE TABLE imports (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL,
    imported TEXT NOT NULL, latest TEXT, month_first INTEGER NOT NULL);

-- A row as it came, under its fields' names. `paise` is its amount as the reader saw it; of an order's
-- rows, only one has it. `progress` only grows in an order's life, so it tells the later of two accounts.
CREATE TABLE raw_rows (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, key TEXT NOT NULL,
    import INTEGER NOT NULL REFERENCES imports, line INTEGER NOT NULL, paise INTEGER,
    progress INTEGER NOT NULL, row TEXT NOT NULL);
CREATE INDEX raw_keys ON raw_rows (source, key);

-- `reading` is JSON, and NULL until the message has been read. `problem` sends it to the owner.
CREATE TABLE messages (
    id TEXT PRIMARY KEY, at TEXT NOT NULL, sender TEXT NOT NULL, party TEXT NOT NULL, text TEXT NOT NULL,
    reading TEXT, problem TEXT);

-- The rest is rebuilt with the marts, and says who their numbers are.
CREATE TABLE parties (party INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE);
CREATE TABLE contacts (order_id TEXT PRIMARY KEY, name TEXT, email TEXT, phone TEXT) WITHOUT ROWID;

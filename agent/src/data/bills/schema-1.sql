-- Each file that she has added, by the hash of its bytes. Its copy is under data/bills.
CREATE TABLE files (
    hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- Why it could not be read. A file with no problem and no document is still waiting to be read.
    problem TEXT
);

-- What Munshi read. What she approved is in the audit log, under the subject "bill ID".
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    file TEXT NOT NULL REFERENCES files,
    bill TEXT NOT NULL,
    terms TEXT NOT NULL,
    warnings TEXT NOT NULL,
    pages TEXT NOT NULL
);
CREATE INDEX documents_by_file ON documents (file);

-- Each row's hash covers its other columns and the hash before it. AUTOINCREMENT remembers the
-- highest id ever given, which shows when rows have been cut from the end.
CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    text TEXT NOT NULL,
    subject TEXT,
    details TEXT,
    corrects INTEGER REFERENCES audit_log,
    hash TEXT NOT NULL
);
CREATE INDEX audit_subjects ON audit_log (subject, id) WHERE subject IS NOT NULL;

-- Memory is the log's latest word on each subject, so the chain covers it too.
CREATE VIEW memory AS
SELECT id, at, actor, text, subject, details FROM audit_log
WHERE id IN (SELECT max(id) FROM audit_log WHERE subject IS NOT NULL GROUP BY subject)
    AND kind IN ('memory', 'judgment') AND details IS NOT NULL;

-- What the agent has asked approval for. A later action for the same month replaces an undecided one.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY REFERENCES audit_log,
    request TEXT NOT NULL,
    hash TEXT NOT NULL
);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY REFERENCES audit_log,
    action INTEGER NOT NULL REFERENCES actions,
    verdict TEXT NOT NULL CHECK (verdict IN ('approved', 'rejected', 'withdrawn')),
    person TEXT NOT NULL CHECK (trim(person) != ''),
    seen TEXT NOT NULL
);
CREATE UNIQUE INDEX decided_once ON decisions (action, verdict = 'withdrawn');

-- Amounts are in paise. Documents are known by hashes alone, in `history` too.
CREATE TABLE claim_lines (
    document TEXT NOT NULL,
    action INTEGER NOT NULL REFERENCES actions,
    books TEXT,
    igst INTEGER NOT NULL, cgst INTEGER NOT NULL, sgst INTEGER NOT NULL, cess INTEGER NOT NULL,
    history TEXT NOT NULL,
    PRIMARY KEY (document, action)
) WITHOUT ROWID;

CREATE TABLE carried (
    action INTEGER PRIMARY KEY REFERENCES actions,
    documents TEXT NOT NULL
);

-- Decides which clear matches are spot-checked, the same ones each time a month is opened.
CREATE TABLE salt (value TEXT NOT NULL);
INSERT INTO salt VALUES (hex(randomblob(16)));

-- REPLACE deletes a row without firing its delete trigger, so it is stopped on the way in.
CREATE TRIGGER audit_log_grows BEFORE INSERT ON audit_log
WHEN NEW.id <= (SELECT coalesce(max(id), 0) FROM audit_log)
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_log_no_update BEFORE UPDATE ON audit_log
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_log_no_delete BEFORE DELETE ON audit_log
BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

CREATE TRIGGER actions_no_update BEFORE UPDATE ON actions BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER actions_no_delete BEFORE DELETE ON actions BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER claim_lines_no_update BEFORE UPDATE ON claim_lines BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER claim_lines_no_delete BEFORE DELETE ON claim_lines BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER carried_no_update BEFORE UPDATE ON carried BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER carried_no_delete BEFORE DELETE ON carried BEGIN SELECT RAISE(ABORT, 'append-only'); END;

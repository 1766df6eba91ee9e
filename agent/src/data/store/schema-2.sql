-- From this format on, `history` in `claim_lines` holds a document whole. The claims of format 1 keep their hashes.

-- An approved month as it stood: its totals and its rows. Its hash is in the approval's entry of the audit log.
CREATE TABLE records (
    action INTEGER PRIMARY KEY REFERENCES actions,
    record TEXT NOT NULL
);
CREATE TRIGGER records_no_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER records_no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'append-only'); END;

-- The minutes in which a sender edited or deleted a message, so that an older export cannot bring its
-- words back. `seen_until` is the last minute of the furthest export that showed the change.
CREATE TABLE edits (
    at TEXT NOT NULL, sender TEXT NOT NULL, party TEXT NOT NULL, seen_until TEXT NOT NULL,
    PRIMARY KEY (at, sender, party)) WITHOUT ROWID;

-- The log's own tables. docs/log-format.md gives the meaning of each column.

CREATE TABLE chains (
    id            INTEGER PRIMARY KEY,
    uuid          BLOB NOT NULL UNIQUE,
    head_sequence INTEGER NOT NULL,
    head_hash     BLOB NOT NULL
);

-- Bulky columns come last, so that reading the envelope never follows an overflow page.
CREATE TABLE events (
    position           INTEGER PRIMARY KEY,
    chain              INTEGER NOT NULL,
    sequence           INTEGER NOT NULL,
    hash               BLOB NOT NULL,
    type               TEXT NOT NULL,
    version            INTEGER NOT NULL,
    actor_type         TEXT NOT NULL,
    actor_id           TEXT NOT NULL,
    actor_client       TEXT NOT NULL,
    actor_proof        TEXT NOT NULL,
    time               INTEGER NOT NULL,
    correlation        TEXT NOT NULL,
    causation          INTEGER,
    receipt_key        TEXT,
    receipt_request    BLOB,
    receipt_state      TEXT,
    receipt_reply_size INTEGER,
    blobs              BLOB,
    payload            BLOB NOT NULL,
    receipt_reply      BLOB
);

CREATE UNIQUE INDEX events_by_sequence ON events (chain, sequence);

-- An index ends with the rowid, so the last entry for a key is its latest receipt.
CREATE INDEX events_by_receipt ON events (chain, actor_id, receipt_key)
WHERE receipt_key IS NOT NULL;

CREATE TABLE blobs (
    id      INTEGER PRIMARY KEY,
    hash    BLOB NOT NULL UNIQUE,
    size    INTEGER NOT NULL,
    content BLOB NOT NULL
);

-- Lets a writer learn without a scan whether it can read every event.
CREATE TABLE event_kinds (
    type    TEXT NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (type, version)
) WITHOUT ROWID;

-- The inline projections whose table, rows_NAME, is up to date.
CREATE TABLE projections (
    name    TEXT PRIMARY KEY,
    version INTEGER NOT NULL
) WITHOUT ROWID;

-- Unfinished rebuilds: table rebuild_NAME reflects the events up to `position`.
CREATE TABLE rebuilds (
    name     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    position INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER events_advance_head AFTER INSERT ON events
BEGIN
    UPDATE chains SET head_sequence = NEW.sequence, head_hash = NEW.hash WHERE id = NEW.chain;
    INSERT INTO event_kinds VALUES (NEW.type, NEW.version) ON CONFLICT DO NOTHING;
END;

-- The guards refuse a row before it changes, so FAIL is enough. ABORT would make every append keep a
-- statement journal, whose cost inside a savepoint grows with the transaction.
-- INSERT OR REPLACE deletes without firing delete triggers, so inserts are guarded too.
CREATE TRIGGER events_guard_insert BEFORE INSERT ON events
WHEN NEW.sequence IS NOT (SELECT head_sequence + 1 FROM chains WHERE id = NEW.chain)
    OR EXISTS (SELECT 1 FROM events WHERE position = NEW.position)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER events_guard_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER events_guard_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER chains_guard_insert BEFORE INSERT ON chains
WHEN EXISTS (SELECT 1 FROM chains WHERE id = NEW.id OR uuid = NEW.uuid)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER chains_guard_identity BEFORE UPDATE OF id, uuid ON chains
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER chains_guard_head BEFORE UPDATE OF head_sequence, head_hash ON chains
WHEN NEW.head_sequence IS NOT OLD.head_sequence + 1 OR NEW.head_hash IS NOT
    (SELECT hash FROM events WHERE chain = OLD.id AND sequence = NEW.head_sequence)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER chains_guard_delete BEFORE DELETE ON chains
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER blobs_guard_insert BEFORE INSERT ON blobs
WHEN EXISTS (SELECT 1 FROM blobs WHERE id = NEW.id OR hash = NEW.hash)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER blobs_guard_update BEFORE UPDATE ON blobs
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER blobs_guard_delete BEFORE DELETE ON blobs
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

-- Lets a redaction mask payloads, replies and blobs in place. See docs/log-format.md.

-- What each redaction event declares, in order, so that it can be found without a scan.
CREATE TABLE replacements (
    id          INTEGER PRIMARY KEY,
    chain       INTEGER NOT NULL,
    declared_in INTEGER NOT NULL,
    part        TEXT NOT NULL,
    sequence    INTEGER NOT NULL,
    original    BLOB NOT NULL,
    masked      BLOB NOT NULL,
    ranges      BLOB NOT NULL
);

CREATE INDEX replacements_by_chain ON replacements (chain, declared_in);
CREATE INDEX replacements_by_blob ON replacements (original) WHERE part = 'blob';

-- The chains whose payloads were masked after the inline projections had read them.
CREATE TABLE stale_chains (chain INTEGER PRIMARY KEY);

CREATE TRIGGER replacements_guard_insert BEFORE INSERT ON replacements
WHEN EXISTS (SELECT 1 FROM replacements WHERE id = NEW.id)
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER replacements_guard_update BEFORE UPDATE ON replacements
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER replacements_guard_delete BEFORE DELETE ON replacements
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

DROP TRIGGER events_guard_update;
DROP TRIGGER blobs_guard_update;

-- A list of columns would miss an update of `rowid`, which is another name for the key.
CREATE TRIGGER events_guard_update BEFORE UPDATE ON events
WHEN (NEW.position, NEW.chain, NEW.sequence, NEW.hash, NEW.type, NEW.version, NEW.actor_type,
      NEW.actor_id, NEW.actor_client, NEW.actor_proof, NEW.time, NEW.correlation, NEW.causation,
      NEW.receipt_key, NEW.receipt_request, NEW.receipt_state, NEW.receipt_reply_size, NEW.blobs,
      length(NEW.payload))
    IS NOT
     (OLD.position, OLD.chain, OLD.sequence, OLD.hash, OLD.type, OLD.version, OLD.actor_type,
      OLD.actor_id, OLD.actor_client, OLD.actor_proof, OLD.time, OLD.correlation, OLD.causation,
      OLD.receipt_key, OLD.receipt_request, OLD.receipt_state, OLD.receipt_reply_size, OLD.blobs,
      length(OLD.payload))
    -- Only while the event that declares it is being appended, which is stored last.
    OR NOT EXISTS (
        SELECT 1 FROM replacements
        WHERE chain = OLD.chain AND sequence = OLD.sequence
            AND declared_in > (SELECT head_sequence FROM chains WHERE id = OLD.chain)
            AND (part = 'payload' AND NEW.receipt_reply IS OLD.receipt_reply
                OR part = 'reply' AND NEW.payload IS OLD.payload)
    )
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

CREATE TRIGGER blobs_guard_update BEFORE UPDATE ON blobs
WHEN (NEW.id, NEW.hash, NEW.size) IS NOT (OLD.id, OLD.hash, OLD.size)
    OR NOT EXISTS (
        SELECT 1 FROM replacements JOIN chains ON chains.id = chain
        WHERE part = 'blob' AND original = OLD.hash AND declared_in > head_sequence
    )
BEGIN SELECT RAISE(FAIL, 'the log is append-only'); END;

-- The tables of statewise, format 1, for SQLite. docs/storage.md describes them.
-- Ids are 16-byte blobs, as sqlx binds a UUID. Times are microseconds since 1970.

CREATE TABLE statewise_format (version INTEGER NOT NULL) STRICT;
INSERT INTO statewise_format VALUES (1);

CREATE TABLE statewise_instances (
    id            BLOB NOT NULL,
    workflow      TEXT NOT NULL,
    state         TEXT NOT NULL,
    version       INTEGER NOT NULL,
    token         INTEGER NOT NULL,
    sequence      INTEGER NOT NULL,
    entered_by    INTEGER NOT NULL,
    messages      INTEGER NOT NULL,
    queued        INTEGER NOT NULL,
    revision      INTEGER NOT NULL,
    scope         TEXT,
    created_at    INTEGER NOT NULL,
    entered_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deadline_at   INTEGER,
    fired_at      INTEGER,
    wake_queue    TEXT NOT NULL,
    wake_at       INTEGER,
    lease         INTEGER,
    leased_until  INTEGER,
    passed_by     INTEGER,
    held_by       INTEGER,
    held_at       INTEGER,
    hold_cause    TEXT,
    deferred      TEXT,
    deferred_due  INTEGER NOT NULL,
    state_data    TEXT NOT NULL,
    data          TEXT NOT NULL,
    PRIMARY KEY (id, workflow)
) STRICT;

CREATE INDEX statewise_instances_state
    ON statewise_instances (workflow, state, entered_at, id) WHERE state <> '';
CREATE INDEX statewise_instances_scope
    ON statewise_instances (workflow, scope, state, entered_at, id) WHERE scope IS NOT NULL;
CREATE INDEX statewise_instances_deadline
    ON statewise_instances (workflow, deadline_at, id) WHERE deadline_at IS NOT NULL;
CREATE INDEX statewise_instances_wake
    ON statewise_instances (workflow, wake_queue, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX statewise_instances_held
    ON statewise_instances (workflow, held_at, id) WHERE held_at IS NOT NULL;

CREATE TABLE statewise_history (
    id           BLOB NOT NULL,
    workflow     TEXT NOT NULL,
    sequence     INTEGER NOT NULL,
    version      INTEGER NOT NULL,
    revision     INTEGER NOT NULL,
    token        INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    from_state   TEXT,
    to_state     TEXT NOT NULL,
    event        TEXT,
    message      TEXT,
    key          TEXT,
    actor        TEXT,
    reason       TEXT,
    detail       TEXT,
    deferred_by  INTEGER,
    metadata     TEXT,
    payload      TEXT,
    PRIMARY KEY (id, workflow, sequence)
) STRICT;

CREATE INDEX statewise_history_key
    ON statewise_history (id, key, sequence) WHERE key IS NOT NULL;

CREATE TABLE statewise_references (
    id        BLOB NOT NULL,
    workflow  TEXT NOT NULL,
    field     TEXT NOT NULL,
    value     TEXT NOT NULL,
    scope     TEXT NOT NULL,
    PRIMARY KEY (value, workflow, field, scope)
) STRICT, WITHOUT ROWID;

CREATE INDEX statewise_references_instance ON statewise_references (id);

CREATE TABLE statewise_outbox (
    id             BLOB NOT NULL,
    workflow       TEXT NOT NULL,
    position       INTEGER NOT NULL,
    message_id     BLOB NOT NULL,
    name           TEXT NOT NULL,
    state          TEXT NOT NULL,
    revision       INTEGER NOT NULL,
    attempts       INTEGER NOT NULL,
    lease          INTEGER NOT NULL,
    leased_until   INTEGER,
    passed_by      INTEGER,
    created_at     INTEGER NOT NULL,
    due_at         INTEGER,
    failing_since  INTEGER,
    dead_at        INTEGER,
    queued         INTEGER NOT NULL,
    withdrawable   INTEGER NOT NULL,
    withdrawn      INTEGER NOT NULL,
    passed         INTEGER NOT NULL,
    error          TEXT,
    trace          TEXT,
    payload        TEXT NOT NULL,
    PRIMARY KEY (id, workflow, position)
) STRICT;

-- A message that waits behind another has no due time, so claims never look at it.
CREATE INDEX statewise_outbox_due ON statewise_outbox (workflow, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX statewise_outbox_dead
    ON statewise_outbox (workflow, dead_at, message_id) WHERE dead_at IS NOT NULL;

CREATE TABLE statewise_declarations (
    workflow     TEXT NOT NULL,
    revision     INTEGER NOT NULL,
    fingerprint  INTEGER NOT NULL,
    transitions  TEXT NOT NULL
) STRICT;

-- A change is one insert into this view, so it is one statement. backend/fields.rs fills it in the
-- order used here. Lists are JSON arrays of arrays, but the first entry and message have columns.
CREATE VIEW statewise_changes (
    n, token, workflow, id, revision, creates,
    from_token, from_version, from_state, lease, unused_key, from_state_data, from_data, from_deadline,
    from_sequence, held_by, held_at, hold_cause, deferred, deferred_due,
    state, version, state_data, data, scope, entered_by, created_at, entered_at,
    deadline_at, deadline_after, fired_at, withdraws, wake_queue, wake_at, enqueues, dequeues,
    e_kind, e_version, e_from_state, e_to_state, e_event, e_message, e_payload,
    e_key, e_actor, e_reason, e_metadata, e_detail, e_deferred_by, entries,
    m_id, m_name, m_payload, m_state, m_place, m_withdrawable, m_withdrawn, m_trace, messages,
    refs, settlements, now
) AS SELECT
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
WHERE false;

CREATE TRIGGER statewise_write INSTEAD OF INSERT ON statewise_changes
BEGIN
    -- A change that lost is skipped before anything is written, and RETURNING does not list it.
    SELECT RAISE(IGNORE) WHERE NOT coalesce((
        SELECT NOT NEW.creates
            AND (NEW.from_token IS NULL OR (
                i.token = NEW.from_token AND i.version = NEW.from_version AND i.state = NEW.from_state
                AND coalesce(i.sequence = NEW.from_sequence, i.held_by IS NULL AND NOT i.deferred_due)
            ))
            AND (NEW.from_data IS NULL OR (
                i.state_data = NEW.from_state_data AND i.data = NEW.from_data
                AND i.revision = NEW.revision AND i.deadline_at IS NEW.from_deadline
            ))
            AND (NEW.unused_key IS NULL OR NOT EXISTS (
                SELECT 1 FROM statewise_history h INDEXED BY statewise_history_key
                WHERE h.id = NEW.id AND h.key = NEW.unused_key
            ))
            AND (NEW.lease IS NULL OR i.lease IS NEW.lease)
            AND (NEW.settlements IS NULL OR EXISTS (
                SELECT 1 FROM statewise_outbox o
                WHERE o.id = NEW.id AND o.workflow = NEW.workflow
                    AND o.position = NEW.settlements ->> '$[0][0]'
                    AND o.lease = NEW.settlements ->> '$[0][1]'
                    AND NOT (o.withdrawn AND NEW.settlements ->> '$[0][2]')
            ))
        FROM statewise_instances i WHERE i.id = NEW.id AND i.workflow = NEW.workflow
    ), NEW.creates) OR (NEW.refs IS NOT NULL AND EXISTS (
        SELECT 1 FROM json_each(NEW.refs) r CROSS JOIN statewise_references t
        WHERE t.field = r.value ->> 0 AND t.value = r.value ->> 1 AND t.scope = r.value ->> 2
            AND t.workflow = NEW.workflow AND t.id <> NEW.id
    ));

    INSERT INTO statewise_creations VALUES (
        NEW.creates, NEW.id, NEW.workflow, NEW.version,
        coalesce(NEW.created_at, NEW.now), coalesce(NEW.entered_at, NEW.now)
    );
    INSERT INTO statewise_settlements VALUES (
        NEW.id, NEW.workflow, NEW.token, NEW.now, NEW.settlements ->> '$[0][0]',
        NEW.settlements ->> '$[0][3]', NEW.dequeues, NEW.settlements ->> '$[0][5]',
        NEW.settlements ->> '$[0][6]', NEW.settlements ->> '$[0][7]'
    );

    -- The worker records the withdrawal, once any attempt that is running has ended.
    UPDATE statewise_outbox SET
        withdrawn = true, dead_at = NULL,
        due_at = CASE WHEN due_at IS NOT NULL OR dead_at IS NOT NULL THEN NEW.now END
    WHERE NEW.withdraws AND id = NEW.id AND workflow = NEW.workflow
        AND withdrawable AND queued AND NOT withdrawn AND lease <> NEW.token;

    INSERT INTO statewise_new_entries VALUES (
        NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now, 1,
        NEW.e_kind, NEW.e_version, NEW.e_from_state, NEW.e_to_state, NEW.e_event, NEW.e_message,
        NEW.e_payload, NEW.e_key, NEW.e_actor, NEW.e_reason, NEW.e_metadata, NEW.e_detail,
        NEW.e_deferred_by
    );
    INSERT INTO statewise_new_messages VALUES (
        NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now, NEW.dequeues, 1,
        NEW.m_id, NEW.m_name, NEW.m_payload, NEW.m_state, NEW.m_place, NEW.m_withdrawable,
        NEW.m_withdrawn, NEW.m_trace
    );
    INSERT INTO statewise_additions VALUES (
        NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now, NEW.dequeues,
        NEW.entries, NEW.messages, NEW.refs
    );

    UPDATE statewise_instances SET
        sequence = sequence + (NEW.e_kind IS NOT NULL) + coalesce(json_array_length(NEW.entries), 0),
        messages = messages + (NEW.m_id IS NOT NULL) + coalesce(json_array_length(NEW.messages), 0),
        queued = queued - NEW.dequeues + NEW.enqueues,
        state = coalesce(NEW.state, state),
        version = coalesce(NEW.version, version),
        state_data = coalesce(NEW.state_data, state_data),
        data = coalesce(NEW.data, data),
        scope = coalesce(NEW.scope, scope),
        token = CASE WHEN NEW.state IS NULL THEN token ELSE NEW.token END,
        revision = CASE WHEN NEW.state IS NULL THEN revision ELSE NEW.revision END,
        updated_at = CASE WHEN NEW.version > version THEN NEW.now ELSE updated_at END,
        entered_by = coalesce(sequence + NEW.entered_by, entered_by),
        entered_at = CASE WHEN NEW.entered_by IS NULL THEN entered_at
            ELSE coalesce(NEW.entered_at, NEW.now) END,
        fired_at = CASE WHEN NEW.state IS NULL THEN fired_at ELSE NEW.fired_at END,
        deadline_at = CASE WHEN NEW.state IS NULL THEN deadline_at
            ELSE coalesce(NEW.deadline_at, NEW.now + NEW.deadline_after) END,
        held_by = CASE WHEN NEW.from_sequence IS NULL THEN held_by ELSE NEW.held_by END,
        held_at = CASE WHEN NEW.from_sequence IS NULL THEN held_at ELSE NEW.held_at END,
        hold_cause = CASE WHEN NEW.from_sequence IS NULL THEN hold_cause ELSE NEW.hold_cause END,
        deferred = CASE WHEN NEW.from_sequence IS NULL THEN deferred ELSE NEW.deferred END,
        deferred_due = coalesce(
            NEW.deferred_due, deferred_due OR (NEW.state IS NOT NULL AND deferred IS NOT NULL)
        ),
        wake_queue = coalesce(NEW.wake_queue, wake_queue),
        wake_at = CASE
            WHEN NEW.wake_queue IS NULL THEN wake_at
            WHEN NEW.wake_at IS NOT NULL THEN NEW.wake_at
            WHEN coalesce(NEW.deferred_due, deferred IS NOT NULL) THEN NEW.now
            WHEN NEW.state IS NULL THEN deadline_at
            ELSE coalesce(NEW.deadline_at, NEW.now + NEW.deadline_after) END,
        lease = CASE WHEN NEW.lease IS NULL THEN lease END,
        leased_until = CASE WHEN NEW.lease IS NULL AND passed_by IS NULL THEN leased_until END,
        passed_by = NULL
    WHERE id = NEW.id AND workflow = NEW.workflow;
END;

-- The parts of a change have triggers of their own. One whose WHEN fails costs nothing, and in the
-- trigger above, which has read the tables, each insert would go through a temporary one.

CREATE VIEW statewise_creations (creates, id, workflow, version, created_at, updated_at)
AS SELECT NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

-- A new instance starts blank, and is then changed like any other.
CREATE TRIGGER statewise_create INSTEAD OF INSERT ON statewise_creations WHEN NEW.creates
BEGIN
    INSERT INTO statewise_instances (
        id, workflow, state, version, token, sequence, entered_by, messages, queued, revision,
        created_at, entered_at, updated_at, wake_queue, deferred_due, state_data, data
    )
    VALUES (
        NEW.id, NEW.workflow, '', NEW.version, 0, 0, 0, 0, 0, 0,
        NEW.created_at, 0, NEW.updated_at, '', false, '', ''
    );
END;

CREATE VIEW statewise_settlements (
    id, workflow, token, now, position, removes, dequeues, retry_after, passed, error
) AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER statewise_settle INSTEAD OF INSERT ON statewise_settlements
WHEN NEW.position IS NOT NULL
BEGIN
    DELETE FROM statewise_outbox
    WHERE NEW.removes AND id = NEW.id AND workflow = NEW.workflow AND position = NEW.position;

    UPDATE statewise_outbox SET
        lease = NEW.token, leased_until = NULL, passed_by = NULL,
        queued = queued AND NOT NEW.dequeues, passed = NEW.passed,
        due_at = NEW.now + NEW.retry_after,
        dead_at = CASE WHEN NEW.retry_after IS NULL THEN NEW.now END,
        error = coalesce(NEW.error, error),
        attempts = CASE WHEN NEW.error IS NULL THEN 0 ELSE attempts END,
        failing_since = CASE WHEN NEW.error IS NOT NULL THEN coalesce(failing_since, NEW.now) END
    WHERE NOT NEW.removes AND id = NEW.id AND workflow = NEW.workflow AND position = NEW.position;

    UPDATE statewise_outbox SET due_at = NEW.now
    WHERE NEW.dequeues AND rowid = (
        SELECT rowid FROM statewise_outbox
        WHERE id = NEW.id AND workflow = NEW.workflow AND position > NEW.position AND queued
        ORDER BY position LIMIT 1
    );
END;

CREATE VIEW statewise_new_entries (
    id, workflow, revision, token, now, n, kind, version, from_state, to_state, event, message,
    payload, key, actor, reason, metadata, detail, deferred_by
) AS SELECT
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    NULL, NULL, NULL
WHERE false;

CREATE TRIGGER statewise_add_entry INSTEAD OF INSERT ON statewise_new_entries
WHEN NEW.kind IS NOT NULL
BEGIN
    INSERT INTO statewise_history (
        id, workflow, revision, token, at, sequence, kind, version, from_state, to_state,
        event, message, payload, key, actor, reason, metadata, detail, deferred_by
    )
    SELECT NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now, i.sequence + NEW.n, NEW.kind,
        coalesce(NEW.version, i.version), NEW.from_state, coalesce(NEW.to_state, i.state),
        NEW.event, NEW.message, NEW.payload, NEW.key, NEW.actor, NEW.reason, NEW.metadata,
        NEW.detail, NEW.deferred_by
    FROM statewise_instances i WHERE i.id = NEW.id AND i.workflow = NEW.workflow;
END;

CREATE VIEW statewise_new_messages (
    id, workflow, revision, token, now, dequeues, n, message_id, name, payload, state, place,
    withdrawable, withdrawn, trace
) AS SELECT
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
WHERE false;

CREATE TRIGGER statewise_add_message INSTEAD OF INSERT ON statewise_new_messages
WHEN NEW.message_id IS NOT NULL
BEGIN
    INSERT INTO statewise_outbox (
        id, workflow, revision, attempts, lease, created_at, passed,
        position, message_id, name, payload, state, queued, due_at, withdrawable, withdrawn, trace
    )
    SELECT NEW.id, NEW.workflow, NEW.revision, 0, NEW.token, NEW.now, false,
        i.messages + NEW.n, NEW.message_id, NEW.name, NEW.payload, NEW.state, NEW.place IS NOT NULL,
        CASE WHEN coalesce(i.queued - NEW.dequeues + NEW.place, 1) = 1 THEN NEW.now END,
        NEW.withdrawable, NEW.withdrawn, NEW.trace
    FROM statewise_instances i WHERE i.id = NEW.id AND i.workflow = NEW.workflow;
END;

CREATE VIEW statewise_additions (id, workflow, revision, token, now, dequeues, entries, messages, refs)
AS SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE false;

CREATE TRIGGER statewise_add_entries INSTEAD OF INSERT ON statewise_additions
WHEN NEW.entries IS NOT NULL
BEGIN
    INSERT INTO statewise_new_entries
    SELECT NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now,
        value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6,
        value ->> 7, value ->> 8, value ->> 9, value ->> 10, value ->> 11, value ->> 12, value ->> 13
    FROM json_each(NEW.entries);
END;

CREATE TRIGGER statewise_add_messages INSTEAD OF INSERT ON statewise_additions
WHEN NEW.messages IS NOT NULL
BEGIN
    INSERT INTO statewise_new_messages
    SELECT NEW.id, NEW.workflow, NEW.revision, NEW.token, NEW.now, NEW.dequeues,
        value ->> 0, unhex(value ->> 1), value ->> 2, value ->> 3, value ->> 4, value ->> 5,
        value ->> 6, value ->> 7, value ->> 8
    FROM json_each(NEW.messages);
END;

CREATE TRIGGER statewise_add_references INSTEAD OF INSERT ON statewise_additions
WHEN NEW.refs IS NOT NULL
BEGIN
    INSERT INTO statewise_references (id, workflow, field, value, scope)
    SELECT NEW.id, NEW.workflow, r.value ->> 0, r.value ->> 1, r.value ->> 2
    FROM json_each(NEW.refs) r WHERE true
    ON CONFLICT DO NOTHING;
END;

-- A purge is one insert into this view. An instance with an obstacle is only listed by RETURNING.
CREATE VIEW statewise_purges (id, workflow, obstacle) AS SELECT NULL, NULL, NULL WHERE false;

CREATE TRIGGER statewise_purge INSTEAD OF INSERT ON statewise_purges WHEN NEW.obstacle IS NULL
BEGIN
    DELETE FROM statewise_outbox WHERE id = NEW.id AND workflow = NEW.workflow;
    DELETE FROM statewise_references WHERE id = NEW.id AND workflow = NEW.workflow;
    DELETE FROM statewise_history WHERE id = NEW.id AND workflow = NEW.workflow;
    DELETE FROM statewise_instances WHERE id = NEW.id AND workflow = NEW.workflow;
END;

-- The data.

INSERT INTO statewise_declarations (workflow, revision, fingerprint, transitions) VALUES
('shipment', 1, 6801897178691945765, '[[null,null,"New"],["New","Lose","Lost"]]'),
('shipment', 2, 981251821505530253, '[[null,null,"Packed"],["Packed","Book","Booking"],["Packed","Wait","Waiting"],["Booking","Wait","Waiting"],["Packed","Collect","Moving"],["Waiting","Collect","Moving"],["Moving","Deliver","Delivered"],["Packed","Lose","Lost"],["Booking","Lose","Lost"],["Waiting","Lose","Lost"]]');

INSERT INTO statewise_history (id, workflow, sequence, version, revision, token, at, kind, from_state, to_state, event, message, key, actor, reason, detail, deferred_by, metadata, payload) VALUES
(X'00000000000000000000000000000001', 'shipment', 1, 0, 2, -8502362951359275525, 1735689600000001, 'created', NULL, 'Packed', NULL, NULL, 'request-1', NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"keyed","grams":18446744073709551615}'),
(X'00000000000000000000000000000001', 'shipment', 2, 1, 2, -8502362951359275524, 1735689600000001, 'applied', 'Packed', 'Moving', 'Collect', NULL, 'evt-1', 'carrier', 'scanned', NULL, NULL, '[1,2]', '{"type":"Collect","tracking":"T-keyed"}'),
(X'00000000000000000000000000000001', 'shipment', 3, 1, 2, -8502362951359275521, 1735689600000001, 'duplicate', NULL, 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-keyed"}'),
(X'00000000000000000000000000000001', 'shipment', 4, 1, 2, -8502362951359275520, 1735689600000001, 'rejected', NULL, 'Moving', 'Lose', NULL, NULL, NULL, NULL, 'Lose is not allowed in Moving', NULL, NULL, '{"type":"Lose"}'),
(X'00000000000000000000000000000001', 'shipment', 5, 2, 2, -8502362951359275519, 1735689600000001, 'applied', 'Moving', 'Delivered', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
(X'00000000000000000000000000000001', 'shipment', 6, 2, 2, -8502362951359275518, 1735689600000001, 'ignored', NULL, 'Delivered', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-keyed"}'),
(X'00000000000000000000000000000002', 'shipment', 1, 0, 2, -8502362951359275517, 1735689600000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"retrying","grams":18446744073709551615}'),
(X'00000000000000000000000000000002', 'shipment', 2, 1, 2, -8502362951359275517, 1735689600000001, 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000002', 'shipment', 3, 1, 2, -8502362951359275512, 1735776000000001, 'attempt_failed', NULL, 'Booking', NULL, 'Book', NULL, 'worker', NULL, 'busy', NULL, NULL, NULL),
(X'00000000000000000000000000000003', 'shipment', 1, 0, 2, -8502362951359275516, 1735689600000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"dead letter","grams":18446744073709551615}'),
(X'00000000000000000000000000000003', 'shipment', 2, 1, 2, -8502362951359275516, 1735689600000001, 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000003', 'shipment', 3, 1, 2, -8502362951359275499, 1735776000000001, 'dead_letter', NULL, 'Booking', NULL, 'Invoice', NULL, 'worker', NULL, 'refused', NULL, NULL, NULL),
(X'00000000000000000000000000000004', 'shipment', 1, 0, 2, -8502362951359275515, 1735689600000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"passed letter","grams":18446744073709551615}'),
(X'00000000000000000000000000000004', 'shipment', 2, 1, 2, -8502362951359275515, 1735689600000001, 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000004', 'shipment', 3, 1, 2, -8502362951359275505, 1735776000000001, 'dead_letter', NULL, 'Booking', NULL, 'Book', NULL, 'worker', NULL, 'refused', NULL, NULL, NULL),
(X'00000000000000000000000000000004', 'shipment', 4, 2, 2, -8502362951359275505, 1735776000000001, 'applied', 'Booking', 'Lost', 'Lose', NULL, NULL, 'worker', NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
(X'00000000000000000000000000000005', 'shipment', 1, 0, 2, -8502362951359275514, 1735689600000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"overdue","grams":18446744073709551615}'),
(X'00000000000000000000000000000005', 'shipment', 2, 1, 2, -8502362951359275514, 1735689600000001, 'applied', 'Packed', 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-overdue"}'),
(X'00000000000000000000000000000006', 'shipment', 1, 0, 2, -8502362951359275497, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"leased","grams":18446744073709551615}'),
(X'00000000000000000000000000000006', 'shipment', 2, 1, 2, -8502362951359275497, 1735776000000001, 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
(X'00000000000000000000000000000007', 'shipment', 1, 0, 2, -8502362951359275495, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"unsent","grams":18446744073709551615}'),
(X'00000000000000000000000000000007', 'shipment', 2, 1, 2, -8502362951359275495, 1735776000000001, 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000008', 'shipment', 1, 0, 2, -8502362951359275494, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"withdrawn","grams":18446744073709551615}'),
(X'00000000000000000000000000000008', 'shipment', 2, 1, 2, -8502362951359275494, 1735776000000001, 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
(X'00000000000000000000000000000008', 'shipment', 3, 2, 2, -8502362951359275493, 1735776000000001, 'applied', 'Waiting', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
(X'00000000000000000000000000000009', 'shipment', 1, 0, 2, -8502362951359275492, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"waiting","grams":18446744073709551615}'),
(X'00000000000000000000000000000009', 'shipment', 2, 1, 2, -8502362951359275492, 1735776000000001, 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
(X'0000000000000000000000000000000A', 'shipment', 1, 0, 2, -8502362951359275491, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"deferred","grams":18446744073709551615}'),
(X'0000000000000000000000000000000A', 'shipment', 2, 0, 2, -8502362951359275489, 1735776000000001, 'deferred', NULL, 'Packed', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
(X'0000000000000000000000000000000B', 'shipment', 1, 0, 2, -8502362951359275488, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"deferred and due","grams":18446744073709551615}'),
(X'0000000000000000000000000000000B', 'shipment', 2, 0, 2, -8502362951359275486, 1735776000000001, 'deferred', NULL, 'Packed', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
(X'0000000000000000000000000000000B', 'shipment', 3, 1, 2, -8502362951359275485, 1735776000000001, 'applied', 'Packed', 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-due"}'),
(X'0000000000000000000000000000000C', 'shipment', 1, 0, 2, -8502362951359275484, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"held","grams":18446744073709551615}'),
(X'0000000000000000000000000000000C', 'shipment', 2, 0, 2, -8502362951359275482, 1735776000000001, 'held', NULL, 'Packed', NULL, NULL, NULL, 'support', 'damaged', NULL, NULL, NULL, NULL),
(X'0000000000000000000000000000000C', 'shipment', 3, 0, 2, -8502362951359275481, 1735776000000001, 'deferred', NULL, 'Packed', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
(X'0000000000000000000000000000000D', 'shipment', 1, 0, 2, -8502362951359275480, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"escalated","grams":18446744073709551615}'),
(X'0000000000000000000000000000000D', 'shipment', 2, 1, 2, -8502362951359275480, 1735776000000001, 'applied', 'Packed', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
(X'0000000000000000000000000000000D', 'shipment', 3, 1, 2, -8502362951359275479, 1735776000000001, 'escalated', NULL, 'Lost', 'Deliver', NULL, NULL, NULL, NULL, 'Deliver arrived in Lost', NULL, NULL, '{"type":"Deliver"}'),
(X'0000000000000000000000000000000E', 'shipment', 1, 0, 2, -8502362951359275478, 1735776000000001, 'adopted', NULL, 'Moving', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"adopted","grams":18446744073709551615}'),
(X'0000000000000000000000000000000F', 'shipment', 1, 0, 1, -8502362951359275477, 1735776000000001, 'created', NULL, 'New', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"upgraded"}'),
(X'0000000000000000000000000000000F', 'shipment', 2, 0, 2, -8502362951359275474, 1735776000000001, 'upgraded', 'New', 'Packed', NULL, NULL, NULL, NULL, NULL, 'revision 1 to 2', NULL, NULL, NULL),
(X'0000000000000000000000000000000F', 'shipment', 3, 1, 2, -8502362951359275474, 1735776000000001, 'applied', 'Packed', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
(X'00000000000000000000000000000010', 'shipment', 1, 0, 1, -8502362951359275476, 1735776000000001, 'created', NULL, 'New', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"outdated"}'),
(X'00000000000000000000000000000011', 'shipment', 1, 0, 2, -8502362951359275473, 1735776000000001, 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"it''s \"odd\" \\ ü 📦","grams":18446744073709551615}');

INSERT INTO statewise_instances (id, workflow, state, version, token, sequence, entered_by, messages, queued, revision, scope, created_at, entered_at, updated_at, deadline_at, fired_at, wake_queue, wake_at, lease, leased_until, passed_by, held_by, held_at, hold_cause, deferred, deferred_due, state_data, data) VALUES
(X'00000000000000000000000000000001', 'shipment', 'Delivered', 2, -8502362951359275519, 6, 5, 0, 0, 2, 'north', 1735689600000001, 1735689600000001, 1735689600000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"keyed","grams":18446744073709551615}'),
(X'00000000000000000000000000000002', 'shipment', 'Booking', 1, -8502362951359275517, 3, 2, 3, 2, 2, 'north', 1735689600000001, 1735689600000001, 1735689600000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"retrying","grams":18446744073709551615}'),
(X'00000000000000000000000000000003', 'shipment', 'Booking', 1, -8502362951359275516, 3, 2, 3, 1, 2, 'north', 1735689600000001, 1735689600000001, 1735689600000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"dead letter","grams":18446744073709551615}'),
(X'00000000000000000000000000000004', 'shipment', 'Lost', 2, -8502362951359275505, 4, 4, 3, 0, 2, 'north', 1735689600000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"passed letter","grams":18446744073709551615}'),
(X'00000000000000000000000000000005', 'shipment', 'Moving', 1, -8502362951359275514, 2, 2, 0, 0, 2, 'north', 1735689600000001, 1735689600000001, 1735689600000001, 1735693200000001, NULL, 'overdue:Moving', 1735776000000001, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{"tracking":"T-overdue"}', '{"depot":"north","label":"overdue","grams":18446744073709551615}'),
(X'00000000000000000000000000000006', 'shipment', 'Waiting', 1, -8502362951359275497, 2, 2, 1, 1, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, 1738368000000001, NULL, '', 1738368000000001, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"leased","grams":18446744073709551615}'),
(X'00000000000000000000000000000007', 'shipment', 'Booking', 1, -8502362951359275495, 2, 2, 3, 2, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"unsent","grams":18446744073709551615}'),
(X'00000000000000000000000000000008', 'shipment', 'Lost', 2, -8502362951359275493, 3, 3, 1, 1, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"withdrawn","grams":18446744073709551615}'),
(X'00000000000000000000000000000009', 'shipment', 'Waiting', 1, -8502362951359275492, 2, 2, 1, 1, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, 1738368000000001, NULL, '', 1738368000000001, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"waiting","grams":18446744073709551615}'),
(X'0000000000000000000000000000000A', 'shipment', 'Packed', 0, -8502362951359275491, 2, 1, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[2]', 0, '{}', '{"depot":"north","label":"deferred","grams":18446744073709551615}'),
(X'0000000000000000000000000000000B', 'shipment', 'Moving', 1, -8502362951359275485, 3, 3, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, 1735779600000001, NULL, '', 1735776000000001, NULL, NULL, NULL, NULL, NULL, NULL, '[2]', 1, '{"tracking":"T-due"}', '{"depot":"north","label":"deferred and due","grams":18446744073709551615}'),
(X'0000000000000000000000000000000C', 'shipment', 'Packed', 0, -8502362951359275484, 3, 1, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', 1735776000000001, NULL, NULL, NULL, 2, 1735776000000001, 'damaged', '[3]', 0, '{}', '{"depot":"north","label":"held","grams":18446744073709551615}'),
(X'0000000000000000000000000000000D', 'shipment', 'Lost', 1, -8502362951359275480, 3, 2, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', 1735776000000001, NULL, NULL, NULL, 3, 1735776000000001, 'Deliver arrived in Lost', NULL, 0, '{}', '{"depot":"north","label":"escalated","grams":18446744073709551615}'),
(X'0000000000000000000000000000000E', 'shipment', 'Moving', 0, -8502362951359275478, 1, 1, 0, 0, 2, 'north', 1701216000000001, 1701216000000001, 1701216000000001, 1701219600000001, NULL, '', 1701219600000001, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{"tracking":"T-adopted"}', '{"depot":"north","label":"adopted","grams":18446744073709551615}'),
(X'0000000000000000000000000000000F', 'shipment', 'Lost', 1, -8502362951359275474, 3, 3, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"upgraded","grams":1}'),
(X'00000000000000000000000000000010', 'shipment', 'New', 0, -8502362951359275476, 1, 1, 0, 0, 1, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"outdated"}'),
(X'00000000000000000000000000000011', 'shipment', 'Packed', 0, -8502362951359275473, 1, 1, 0, 0, 2, 'north', 1735776000000001, 1735776000000001, 1735776000000001, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{}', '{"depot":"north","label":"it''s \"odd\" \\ ü 📦","grams":18446744073709551615}');

INSERT INTO statewise_outbox (id, workflow, position, message_id, name, state, revision, attempts, lease, leased_until, passed_by, created_at, due_at, failing_since, dead_at, queued, withdrawable, withdrawn, passed, error, trace, payload) VALUES
(X'00000000000000000000000000000002', 'shipment', 1, X'01A2D7010E5472019CDC9200DD84AF79', 'Book', 'Booking', 2, 1, -8502362951359275512, NULL, NULL, 1735689600000001, 1735862400000001, 1735776000000001, NULL, 1, 0, 0, 0, 'busy', NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000002', 'shipment', 2, X'01A2D7010E5472019CDC9201AC03579B', 'Invoice', 'Booking', 2, 0, -8502362951359275517, NULL, NULL, 1735689600000001, NULL, NULL, NULL, 1, 0, 0, 0, NULL, NULL, '{"type":"Invoice"}'),
(X'00000000000000000000000000000003', 'shipment', 2, X'01A2D7010E5577888E25A9564C773E3C', 'Invoice', 'Booking', 2, 1, -8502362951359275499, NULL, NULL, 1735689600000001, NULL, 1735776000000001, 1735776000000001, 1, 0, 0, 0, 'refused', NULL, '{"type":"Invoice"}'),
(X'00000000000000000000000000000004', 'shipment', 1, X'01A2D7010E56774DA95BBBA3A43AA9DD', 'Book', 'Booking', 2, 1, -8502362951359275505, NULL, NULL, 1735689600000001, NULL, 1735776000000001, 1735776000000001, 0, 0, 0, 1, 'refused', NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000006', 'shipment', 1, X'01A2D7010E6D77918379825EF85AC810', 'Remind', 'Waiting', 2, 1, -8502362951359275496, 1735776000000001, NULL, 1735776000000001, 1735776000000001, NULL, NULL, 1, 1, 0, 0, NULL, NULL, '{"type":"Remind"}'),
(X'00000000000000000000000000000007', 'shipment', 1, X'01A2D7010E72765485EEC635E3B55A7B', 'Book', 'Booking', 2, 0, -8502362951359275495, NULL, NULL, 1735776000000001, 1735776000000001, NULL, NULL, 1, 0, 0, 0, NULL, NULL, '{"type":"Book"}'),
(X'00000000000000000000000000000007', 'shipment', 2, X'01A2D7010E72765485EEC636E233147F', 'Invoice', 'Booking', 2, 0, -8502362951359275495, NULL, NULL, 1735776000000001, NULL, NULL, NULL, 1, 0, 0, 0, NULL, NULL, '{"type":"Invoice"}'),
(X'00000000000000000000000000000007', 'shipment', 3, X'01A2D7010E72765485EEC63764FD6F8E', 'Count', 'Booking', 2, 0, -8502362951359275495, NULL, NULL, 1735776000000001, 1735776000000001, NULL, NULL, 0, 0, 0, 0, NULL, NULL, '{"type":"Count"}'),
(X'00000000000000000000000000000008', 'shipment', 1, X'01A2D7010E74714B8461E740DEE055B5', 'Remind', 'Waiting', 2, 0, -8502362951359275494, NULL, NULL, 1735776000000001, 1735776000000001, NULL, NULL, 1, 1, 1, 0, NULL, NULL, '{"type":"Remind"}'),
(X'00000000000000000000000000000009', 'shipment', 1, X'01A2D7010E76708F92B74851F4D10D32', 'Remind', 'Waiting', 2, 0, -8502362951359275492, NULL, NULL, 1735776000000001, 1735776000000001, NULL, NULL, 1, 1, 0, 0, NULL, NULL, '{"type":"Remind"}');

INSERT INTO statewise_references (id, workflow, field, value, scope) VALUES
(X'00000000000000000000000000000001', 'shipment', '', 'request-1', 'north'),
(X'00000000000000000000000000000001', 'shipment', 'label', 'keyed', 'north'),
(X'00000000000000000000000000000001', 'shipment', 'tracking', 'T-keyed', 'north'),
(X'00000000000000000000000000000002', 'shipment', 'label', 'retrying', 'north'),
(X'00000000000000000000000000000003', 'shipment', 'label', 'dead letter', 'north'),
(X'00000000000000000000000000000004', 'shipment', 'label', 'passed letter', 'north'),
(X'00000000000000000000000000000005', 'shipment', 'label', 'overdue', 'north'),
(X'00000000000000000000000000000005', 'shipment', 'tracking', 'T-overdue', 'north'),
(X'00000000000000000000000000000006', 'shipment', 'label', 'leased', 'north'),
(X'00000000000000000000000000000007', 'shipment', 'label', 'unsent', 'north'),
(X'00000000000000000000000000000008', 'shipment', 'label', 'withdrawn', 'north'),
(X'00000000000000000000000000000009', 'shipment', 'label', 'waiting', 'north'),
(X'0000000000000000000000000000000A', 'shipment', 'label', 'deferred', 'north'),
(X'0000000000000000000000000000000B', 'shipment', 'label', 'deferred and due', 'north'),
(X'0000000000000000000000000000000B', 'shipment', 'tracking', 'T-due', 'north'),
(X'0000000000000000000000000000000C', 'shipment', 'label', 'held', 'north'),
(X'0000000000000000000000000000000D', 'shipment', 'label', 'escalated', 'north'),
(X'0000000000000000000000000000000E', 'shipment', 'label', 'adopted', 'north'),
(X'0000000000000000000000000000000E', 'shipment', 'tracking', 'T-adopted', 'north'),
(X'0000000000000000000000000000000F', 'shipment', 'label', 'upgraded', 'north'),
(X'00000000000000000000000000000010', 'shipment', 'label', 'outdated', 'north'),
(X'00000000000000000000000000000011', 'shipment', 'label', 'it''s "odd" \ ü 📦', 'north');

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

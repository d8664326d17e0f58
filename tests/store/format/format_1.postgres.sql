-- The tables of statewise, format 1, for PostgreSQL. docs/storage.md describes them.

CREATE TABLE statewise_format (version bigint NOT NULL);
INSERT INTO statewise_format VALUES (1);

-- JSON is `json`, not `jsonb`, which refuses \u0000 and rewrites numbers.
CREATE TABLE statewise_instances (
    id            uuid NOT NULL,
    version       bigint NOT NULL,
    token         bigint NOT NULL,
    sequence      bigint NOT NULL,
    entered_by    bigint NOT NULL,
    messages      bigint NOT NULL,
    queued        bigint NOT NULL,
    revision      bigint NOT NULL,
    created_at    timestamptz NOT NULL,
    entered_at    timestamptz NOT NULL,
    updated_at    timestamptz NOT NULL,
    deadline_at   timestamptz,
    fired_at      timestamptz,
    wake_at       timestamptz,
    lease         bigint,
    leased_until  timestamptz,
    passed_by     bigint,
    held_by       bigint,
    held_at       timestamptz,
    deferred_due  boolean NOT NULL,
    workflow      text COLLATE "C" NOT NULL,
    state         text COLLATE "C" NOT NULL,
    scope         text COLLATE "C",
    wake_queue    text COLLATE "C" NOT NULL,
    hold_cause    text,
    deferred      json,
    state_data    json NOT NULL,
    data          json NOT NULL,
    PRIMARY KEY (id, workflow)
) WITH (fillfactor = 80);

-- Every index but the primary key is partial, even where the condition always holds. A lookup by
-- id then has one index to choose from, whatever the statistics were when its plan was cached.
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
    id           uuid NOT NULL,
    sequence     bigint NOT NULL,
    version      bigint NOT NULL,
    revision     bigint NOT NULL,
    token        bigint NOT NULL,
    at           timestamptz NOT NULL,
    deferred_by  bigint,
    workflow     text COLLATE "C" NOT NULL,
    kind         text NOT NULL,
    from_state   text,
    to_state     text NOT NULL,
    event        text,
    message      text,
    key          text COLLATE "C",
    actor        text,
    reason       text,
    detail       text,
    metadata     json,
    payload      json,
    PRIMARY KEY (id, workflow, sequence)
);

-- On an expression, so that no plan can look for a key by reading an instance's whole history.
CREATE INDEX statewise_history_key ON statewise_history ((id::text || key)) WHERE key IS NOT NULL;

CREATE TABLE statewise_references (
    id        uuid NOT NULL,
    workflow  text COLLATE "C" NOT NULL,
    field     text COLLATE "C" NOT NULL,
    value     text COLLATE "C" NOT NULL,
    scope     text COLLATE "C" NOT NULL,
    PRIMARY KEY (value, workflow, field, scope) INCLUDE (id)
);

CREATE INDEX statewise_references_instance ON statewise_references (id);

CREATE TABLE statewise_outbox (
    id             uuid NOT NULL,
    message_id     uuid NOT NULL,
    position       bigint NOT NULL,
    revision       bigint NOT NULL,
    attempts       bigint NOT NULL,
    lease          bigint NOT NULL,
    created_at     timestamptz NOT NULL,
    due_at         timestamptz,
    leased_until   timestamptz,
    passed_by      bigint,
    failing_since  timestamptz,
    dead_at        timestamptz,
    queued         boolean NOT NULL,
    withdrawable   boolean NOT NULL,
    withdrawn      boolean NOT NULL,
    passed         boolean NOT NULL,
    workflow       text COLLATE "C" NOT NULL,
    name           text NOT NULL,
    state          text NOT NULL,
    error          text,
    trace          text,
    payload        json NOT NULL,
    PRIMARY KEY (id, workflow, position)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);

-- A message that waits behind another has no due time, so claims never look at it.
CREATE INDEX statewise_outbox_due ON statewise_outbox (workflow, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX statewise_outbox_dead
    ON statewise_outbox (workflow, dead_at, message_id) WHERE dead_at IS NOT NULL;

CREATE TABLE statewise_declarations (
    workflow     text COLLATE "C" NOT NULL,
    revision     bigint NOT NULL,
    fingerprint  bigint NOT NULL,
    transitions  json NOT NULL
);

-- The arguments of the functions below. backend/fields.rs fills them, in this order.

CREATE TYPE statewise_lookup AS (
    n bigint, workflow text, id uuid, key text, sequence bigint, field text, value text, scope text
);

CREATE TYPE statewise_entry AS (
    n bigint, kind text, version bigint, from_state text, to_state text, event text, message text,
    payload text, key text, actor text, reason text, metadata text, detail text, deferred_by bigint
);

CREATE TYPE statewise_message AS (
    n bigint, message_id uuid, name text, payload text, state text, place bigint,
    withdrawable boolean, withdrawn boolean, trace text
);

CREATE TYPE statewise_reference AS (field text, value text, scope text);

CREATE TYPE statewise_settlement AS (
    position bigint, lease bigint, unless_withdrawn boolean, removes boolean, dequeues boolean,
    retry_after bigint, passed boolean, error text
);

CREATE TYPE statewise_change AS (
    n bigint, token bigint, workflow text, id uuid, revision bigint, creates boolean,
    from_token bigint, from_version bigint, from_state text, lease bigint,
    unused_key text, from_state_data text, from_data text, from_deadline timestamptz,
    from_sequence bigint, held_by bigint, held_at timestamptz, hold_cause text,
    deferred text, deferred_due boolean,
    state text, version bigint, state_data text, data text, scope text, entered_by bigint,
    created_at timestamptz, entered_at timestamptz,
    deadline_at timestamptz, deadline_after bigint, fired_at timestamptz, withdraws boolean,
    wake_queue text, wake_at timestamptz, enqueues bigint, dequeues bigint,
    entries statewise_entry[], messages statewise_message[], refs statewise_reference[],
    settlements statewise_settlement[]
);

-- The functions fix their own planner settings. Otherwise a statement over short arrays is planned
-- anew on each call, and a plan cached while a table was tiny goes on scanning all of it. For the
-- same reason rows are found in lateral subqueries and changed by ctid, which leaves no choice of
-- join order.

-- The entries under a key. The planner inlines this.
CREATE FUNCTION statewise_keyed(of_id uuid, of_key text)
RETURNS SETOF statewise_history LANGUAGE sql STABLE
AS $$
    SELECT * FROM statewise_history h
    WHERE h.id::text || h.key = of_id::text || of_key AND h.key IS NOT NULL
$$;

CREATE FUNCTION statewise_read(lookups statewise_lookup[], manual_now timestamptz)
RETURNS TABLE (
    n bigint, id uuid, version bigint, revision bigint, state text, state_data json, data json,
    token bigint, sequence bigint, entered_by bigint, scope text, created_at timestamptz,
    updated_at timestamptz, entered_at timestamptz, deadline_at timestamptz, fired_at timestamptz,
    held_by bigint, held_at timestamptz, hold_cause text, deferred json, deferred_due boolean,
    wake_queue text, keyed bigint, now timestamptz
)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    clock timestamptz := coalesce(manual_now, clock_timestamp());
BEGIN
    RETURN QUERY
    SELECT l.n, i.id, i.version, i.revision, i.state, i.state_data, i.data,
        i.token, i.sequence, i.entered_by, i.scope, i.created_at,
        i.updated_at, i.entered_at, i.deadline_at, i.fired_at,
        i.held_by, i.held_at, i.hold_cause, i.deferred, i.deferred_due, i.wake_queue,
        CASE WHEN l.key IS NOT NULL THEN (
            SELECT CASE WHEN h.kind NOT IN ('rejected', 'created') THEN h.sequence END
            FROM statewise_keyed(i.id, l.key) h WHERE h.workflow || '' = l.workflow
            ORDER BY h.sequence DESC LIMIT 1
        ) END,
        clock
    FROM unnest(lookups) l
    CROSS JOIN LATERAL (
        SELECT * FROM statewise_instances i WHERE i.id = l.id AND i.workflow = l.workflow LIMIT 1
    ) i;
END $$;

CREATE FUNCTION statewise_read_entries(lookups statewise_lookup[])
RETURNS TABLE (
    n bigint, id uuid, sequence bigint, version bigint, revision bigint, kind text, from_state text,
    to_state text, event text, message text, payload json, key text, actor text, reason text,
    metadata json, detail text, deferred_by bigint, at timestamptz
)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off
AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT l.n, h.id, h.sequence, h.version, h.revision, h.kind, h.from_state, h.to_state,
        h.event, h.message, h.payload, h.key, h.actor, h.reason, h.metadata, h.detail, h.deferred_by, h.at
    FROM unnest(lookups) l
    CROSS JOIN LATERAL (
        SELECT * FROM statewise_history h
        WHERE h.id = l.id AND h.workflow = l.workflow AND h.sequence = l.sequence LIMIT 1
    ) h;
END $$;

-- A lookup without a field matches any but that of creation keys, whose name is empty.
CREATE FUNCTION statewise_find(lookups statewise_lookup[])
RETURNS TABLE (n bigint, id uuid)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off
AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT l.n, r.id
    FROM unnest(lookups) l
    CROSS JOIN LATERAL (
        SELECT r.id FROM statewise_references r
        WHERE r.value = l.value AND r.workflow = l.workflow AND r.field = l.field AND r.scope = l.scope
        UNION ALL
        SELECT r.id FROM statewise_references r
        WHERE (l.field IS NULL OR l.scope IS NULL) AND r.value = l.value AND r.workflow = l.workflow
            AND coalesce(r.field = l.field, r.field <> '') AND coalesce(r.scope = l.scope, true)
    ) r;
END $$;

-- Whether a row is as a change expects it. The planner inlines this.
CREATE FUNCTION statewise_expects(c statewise_change, i statewise_instances)
RETURNS boolean LANGUAGE sql STABLE
RETURN (c.lease IS NULL OR i.lease = c.lease) AND (c.from_token IS NULL OR (
    i.token = c.from_token AND i.version = c.from_version AND i.state = c.from_state
    AND coalesce(i.sequence = c.from_sequence, i.held_by IS NULL AND NOT i.deferred_due)
)) AND (c.from_data IS NULL OR (
    i.state_data::text = c.from_state_data AND i.data::text = c.from_data
    AND i.revision = c.revision AND i.deadline_at IS NOT DISTINCT FROM c.from_deadline
));

-- Writes each change whose expectations hold. A written change comes back with the time, one that
-- should be sent again comes back without, and one that lost does not come back.
--
-- Starting a statement costs more than writing a row, so the flags say which ones to skip.
CREATE FUNCTION statewise_write(
    changes statewise_change[], manual_now timestamptz,
    creating boolean, referring boolean, settling boolean, withdrawing boolean, shared boolean
)
RETURNS TABLE (n bigint, written_at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    clock timestamptz := coalesce(manual_now, clock_timestamp());
    -- One reference that an open transaction holds must not stall the changes of many callers.
    patience text := CASE WHEN shared THEN set_config('lock_timeout', '25ms', true) END;
    lost bigint[] := '{}';
    locked bigint[] := '{}';
    written bigint[];
    change record;
BEGIN
    IF referring THEN
        lost := ARRAY(
            SELECT c.n FROM unnest(changes) c, unnest(c.refs) r
            WHERE c.refs IS NOT NULL AND c.id <> (
                SELECT t.id FROM statewise_references t
                WHERE t.value = r.value AND t.workflow = c.workflow
                    AND t.field = r.field AND t.scope = r.scope
            )
        );
    END IF;

    IF settling THEN
        -- The lock keeps a rival's claim from coming between this check and the write.
        SELECT lost || array_agg(c.n) FILTER (WHERE c.ours IS NOT true),
            locked || array_agg(c.n) FILTER (WHERE c.ours IS NULL AND (
                SELECT true FROM statewise_outbox o
                WHERE o.id = c.id AND o.workflow = c.workflow AND o.position = c.position
            ))
        INTO lost, locked
        FROM (
            SELECT c.n, c.id, c.workflow, (c.settlements[1]).position, (
                SELECT o.lease = (c.settlements[1]).lease
                    AND NOT (o.withdrawn AND (c.settlements[1]).unless_withdrawn)
                FROM statewise_outbox o
                WHERE o.id = c.id AND o.workflow = c.workflow
                    AND o.position = (c.settlements[1]).position
                FOR UPDATE SKIP LOCKED
            ) AS ours
            FROM unnest(changes) c WHERE c.settlements IS NOT NULL OFFSET 0
        ) c;
    END IF;

    IF creating THEN
        -- A new instance starts blank, and is then changed like any other.
        INSERT INTO statewise_instances (
            id, workflow, state, version, token, sequence, entered_by, messages, queued, revision,
            created_at, entered_at, updated_at, wake_queue, deferred_due, state_data, data
        )
        SELECT c.id, c.workflow, '', c.version, c.token, 0, 0, 0, 0, 0,
            coalesce(c.created_at, clock), clock, coalesce(c.entered_at, clock), '', false, '0', '0'
        FROM unnest(changes) c WHERE c.creates AND c.n <> ALL (lost)
        ON CONFLICT (id, workflow) DO NOTHING;
    END IF;

    WITH changed AS (
        UPDATE statewise_instances i SET
            sequence = i.sequence + coalesce(cardinality(c.entries), 0),
            messages = i.messages + coalesce(cardinality(c.messages), 0),
            queued = i.queued - c.dequeues + c.enqueues,
            state = coalesce(c.state, i.state),
            version = coalesce(c.version, i.version),
            state_data = coalesce(c.state_data::json, i.state_data),
            data = coalesce(c.data::json, i.data),
            scope = coalesce(c.scope, i.scope),
            token = CASE WHEN c.state IS NULL THEN i.token ELSE c.token END,
            revision = CASE WHEN c.state IS NULL THEN i.revision ELSE c.revision END,
            updated_at = CASE WHEN c.version > i.version THEN clock ELSE i.updated_at END,
            entered_by = coalesce(i.sequence + c.entered_by, i.entered_by),
            entered_at = CASE WHEN c.entered_by IS NULL THEN i.entered_at
                ELSE coalesce(c.entered_at, clock) END,
            fired_at = CASE WHEN c.state IS NULL THEN i.fired_at ELSE c.fired_at END,
            deadline_at = CASE WHEN c.state IS NULL THEN i.deadline_at
                ELSE coalesce(c.deadline_at, clock + c.deadline_after * interval '1 microsecond') END,
            held_by = CASE WHEN c.from_sequence IS NULL THEN i.held_by ELSE c.held_by END,
            held_at = CASE WHEN c.from_sequence IS NULL THEN i.held_at ELSE c.held_at END,
            hold_cause = CASE WHEN c.from_sequence IS NULL THEN i.hold_cause ELSE c.hold_cause END,
            deferred = CASE WHEN c.from_sequence IS NULL THEN i.deferred ELSE c.deferred::json END,
            deferred_due = coalesce(
                c.deferred_due, i.deferred_due OR (c.state IS NOT NULL AND i.deferred IS NOT NULL)
            ),
            wake_queue = coalesce(c.wake_queue, i.wake_queue),
            wake_at = CASE
                WHEN c.wake_queue IS NULL THEN i.wake_at
                WHEN c.wake_at IS NOT NULL THEN c.wake_at
                WHEN coalesce(c.deferred_due, i.deferred IS NOT NULL) THEN clock
                WHEN c.state IS NULL THEN i.deadline_at
                ELSE coalesce(c.deadline_at, clock + c.deadline_after * interval '1 microsecond') END,
            lease = CASE WHEN c.lease IS NULL THEN i.lease END,
            leased_until = CASE WHEN c.lease IS NULL AND i.passed_by IS NULL THEN i.leased_until END,
            passed_by = NULL
        FROM unnest(changes) c
        WHERE c.n <> ALL (lost) AND i.ctid = (
            SELECT i.ctid FROM statewise_instances i WHERE i.id = c.id AND i.workflow = c.workflow
            FOR NO KEY UPDATE SKIP LOCKED
        ) AND c.creates = (i.state = '') AND statewise_expects(c, i)
        AND (c.unused_key IS NULL OR (SELECT true FROM statewise_keyed(c.id, c.unused_key) LIMIT 1) IS NULL)
        RETURNING c.n, c.token, c.workflow, c.id, c.revision, i.version, i.state,
            i.sequence - cardinality(c.entries) AS old_sequence,
            i.messages - cardinality(c.messages) AS old_messages,
            i.queued - c.enqueues AS ahead, c.entries, c.messages
    ), entries AS (
        INSERT INTO statewise_history (
            id, workflow, revision, token, at, sequence, kind, version, from_state, to_state,
            event, message, payload, key, actor, reason, metadata, detail, deferred_by
        )
        SELECT id, workflow, revision, token, clock, old_sequence + (e).n, (e).kind,
            coalesce((e).version, version), (e).from_state, coalesce((e).to_state, state),
            (e).event, (e).message, (e).payload::json, (e).key, (e).actor, (e).reason,
            (e).metadata::json, (e).detail, (e).deferred_by
        FROM (SELECT *, unnest(entries) AS e FROM changed) c
    ), messages AS (
        INSERT INTO statewise_outbox (
            id, workflow, revision, attempts, lease, created_at, passed,
            position, message_id, name, payload, state, queued, due_at, withdrawable, withdrawn, trace
        )
        SELECT id, workflow, revision, 0, token, clock, false,
            old_messages + (m).n, (m).message_id, (m).name, (m).payload::json, (m).state,
            (m).place IS NOT NULL, CASE WHEN coalesce(ahead + (m).place, 1) = 1 THEN clock END,
            (m).withdrawable, (m).withdrawn, (m).trace
        FROM (SELECT *, unnest(messages) AS m FROM changed) c
    )
    SELECT ARRAY(SELECT n FROM changed) INTO written;

    IF referring THEN
        -- A rival that has taken one since the check fails this, which undoes everything.
        INSERT INTO statewise_references (id, workflow, field, value, scope)
        SELECT c.id, c.workflow, r.field, r.value, r.scope
        FROM unnest(changes) c, unnest(c.refs) r
        WHERE c.refs IS NOT NULL AND c.n = ANY (written) AND c.id IS DISTINCT FROM (
            SELECT t.id FROM statewise_references t
            WHERE t.value = r.value AND t.workflow = c.workflow
                AND t.field = r.field AND t.scope = r.scope
        );
    END IF;

    IF settling THEN
        WITH settled AS MATERIALIZED (
            SELECT c.token, s.*, (
                SELECT o.ctid FROM statewise_outbox o
                WHERE o.id = c.id AND o.workflow = c.workflow AND o.position = s.position
            ) AS place, CASE WHEN s.dequeues THEN (
                SELECT CASE WHEN o.due_at IS NULL THEN o.ctid END FROM statewise_outbox o
                WHERE o.id = c.id AND o.workflow = c.workflow AND o.position > s.position
                    AND o.queued
                ORDER BY o.position LIMIT 1
            ) END AS next_place
            FROM unnest(changes) c, unnest(c.settlements) s
            WHERE c.settlements IS NOT NULL AND c.n = ANY (written)
        ), removed AS (
            DELETE FROM statewise_outbox o USING settled s WHERE o.ctid = s.place AND s.removes
        ), kept AS (
            UPDATE statewise_outbox o SET
                lease = s.token, leased_until = NULL, passed_by = NULL,
                queued = o.queued AND NOT s.dequeues, passed = s.passed,
                due_at = clock + s.retry_after * interval '1 microsecond',
                dead_at = CASE WHEN s.retry_after IS NULL THEN clock END,
                error = coalesce(s.error, o.error),
                attempts = CASE WHEN s.error IS NULL THEN 0 ELSE o.attempts END,
                failing_since = CASE WHEN s.error IS NOT NULL THEN coalesce(o.failing_since, clock) END
            FROM settled s WHERE o.ctid = s.place AND NOT s.removes
        )
        UPDATE statewise_outbox o SET due_at = clock FROM settled s WHERE o.ctid = s.next_place;
    END IF;

    IF withdrawing THEN
        FOR change IN
            SELECT c.id, c.workflow, c.token FROM unnest(changes) c
            WHERE c.withdraws AND c.n = ANY (written)
        LOOP
            -- The worker records the withdrawal, once any attempt that is running has ended.
            UPDATE statewise_outbox o SET
                withdrawn = true, dead_at = NULL,
                due_at = CASE WHEN o.due_at IS NOT NULL OR o.dead_at IS NOT NULL THEN clock END
            WHERE o.id = change.id AND o.workflow = change.workflow
                AND o.withdrawable AND o.queued AND NOT o.withdrawn AND o.lease <> change.token;
        END LOOP;
    END IF;

    written_at := clock;
    FOREACH n IN ARRAY written LOOP
        RETURN NEXT;
    END LOOP;

    IF cardinality(written) < cardinality(changes) THEN
        -- A change that still finds what it expects was skipped, because its row was locked.
        RETURN QUERY
        SELECT c.n, NULL::timestamptz FROM unnest(changes) c
        WHERE c.n <> ALL (written) AND (c.n = ANY (locked) OR c.n <> ALL (lost) AND NOT c.creates AND (
            SELECT statewise_expects(c, i)
                AND (SELECT true FROM statewise_keyed(c.id, c.unused_key) LIMIT 1) IS NULL
            FROM statewise_instances i WHERE i.id = c.id AND i.workflow = c.workflow
        ));
    END IF;
END $$;

-- For one change in the caller's transaction: it waits for the row, and losing is not an error.
CREATE FUNCTION statewise_write_within(
    changes statewise_change[], manual_now timestamptz,
    creating boolean, referring boolean, settling boolean, withdrawing boolean
)
RETURNS TABLE (n bigint, written_at timestamptz)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    change statewise_change := changes[1];
BEGIN
    PERFORM FROM statewise_instances i
    WHERE i.id = change.id AND i.workflow = change.workflow FOR NO KEY UPDATE;
    -- An exception block is a subtransaction, which only a taken reference is worth.
    IF NOT referring THEN
        RETURN QUERY SELECT * FROM
            statewise_write(changes, manual_now, creating, false, settling, withdrawing, false);
        RETURN;
    END IF;
    BEGIN
        RETURN QUERY SELECT * FROM
            statewise_write(changes, manual_now, creating, true, settling, withdrawing, false);
    EXCEPTION WHEN unique_violation THEN
        IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
            RAISE serialization_failure USING MESSAGE = 'a reference was taken concurrently';
        END IF;
    END;
END $$;

-- Leases are in real time, whatever the store's clock says. Work that a worker has passed by, for
-- want of newer code, is at once open to workers with another declaration.

CREATE FUNCTION statewise_claim_messages(
    of_workflow text, oldest_revision bigint, newest_revision bigint, fingerprint bigint,
    claim bigint, lease_length bigint, most bigint, manual_now timestamptz, due_from timestamptz
)
RETURNS TABLE (message statewise_outbox, now timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_sort = off SET jit = off
AS $$
DECLARE
    real_now timestamptz := clock_timestamp();
    clock timestamptz := coalesce(manual_now, real_now);
BEGIN
    RETURN QUERY
    UPDATE statewise_outbox o SET
        lease = claim, leased_until = real_now + lease_length * interval '1 microsecond',
        passed_by = NULL, attempts = o.attempts + 1
    WHERE o.ctid = ANY (ARRAY(
        SELECT d.ctid FROM statewise_outbox d
        WHERE d.workflow = of_workflow AND d.due_at BETWEEN coalesce(due_from, '-infinity') AND clock
            AND d.revision BETWEEN oldest_revision AND newest_revision
            AND (d.leased_until IS NULL OR d.leased_until <= real_now OR d.passed_by <> fingerprint)
        ORDER BY d.due_at LIMIT most FOR UPDATE SKIP LOCKED
    ))
    RETURNING o, clock;
END $$;

CREATE FUNCTION statewise_claim_instances(
    of_workflow text, oldest_revision bigint, newest_revision bigint, fingerprint bigint,
    claim bigint, lease_length bigint, most bigint, manual_now timestamptz, queue text
)
RETURNS SETOF uuid
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_sort = off SET jit = off
AS $$
DECLARE
    real_now timestamptz := clock_timestamp();
BEGIN
    RETURN QUERY
    UPDATE statewise_instances i SET
        lease = claim, leased_until = real_now + lease_length * interval '1 microsecond',
        passed_by = NULL
    WHERE i.ctid = ANY (ARRAY(
        SELECT d.ctid FROM statewise_instances d
        WHERE d.workflow = of_workflow AND d.wake_queue = queue
            AND d.wake_at <= coalesce(manual_now, real_now)
            AND d.revision BETWEEN oldest_revision AND newest_revision
            AND (d.leased_until IS NULL OR d.leased_until <= real_now OR d.passed_by <> fingerprint)
        ORDER BY d.wake_at LIMIT most FOR NO KEY UPDATE SKIP LOCKED
    ))
    RETURNING i.id;
END $$;

-- Deletes instances, or says what is in their way. A proof is [id, token, sequence].
--
-- The rows are locked first and looked at afterwards, in later statements. The lock conflicts with
-- every write and with the check of a foreign key, so what those statements see stays true. Foreign
-- keys are looked up instead of being left to fail: one that cascades or is deferred would not.
CREATE FUNCTION statewise_purge(of_workflow text, proofs json)
RETURNS TABLE (id uuid, obstacle text)
LANGUAGE plpgsql SET row_security = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    asked uuid[] := ARRAY(SELECT (p ->> 0)::uuid FROM json_array_elements(proofs) p);
    going uuid[];
    staying uuid[];
    key record;
BEGIN
    going := ARRAY(
        SELECT i.id FROM json_array_elements(proofs) p CROSS JOIN LATERAL (
            SELECT i.id FROM statewise_instances i
            WHERE i.id = (p ->> 0)::uuid AND i.workflow = of_workflow
                AND i.token = (p ->> 1)::bigint AND i.sequence = (p ->> 2)::bigint
            FOR UPDATE SKIP LOCKED
        ) i
    );
    RETURN QUERY SELECT i.id, 'busy' FROM statewise_instances i
    WHERE i.id = ANY (ARRAY(SELECT unnest(asked) EXCEPT SELECT unnest(going)))
        AND i.workflow = of_workflow;

    staying := ARRAY(
        SELECT DISTINCT o.id FROM statewise_outbox o
        WHERE o.id = ANY (going) AND o.workflow = of_workflow AND NOT o.passed
    );
    RETURN QUERY SELECT unnest(staying), 'messages';
    going := ARRAY(SELECT unnest(going) EXCEPT SELECT unnest(staying));

    FOR key IN
        SELECT c.confrelid::regclass AS ours, c.conrelid::regclass AS theirs, (
            SELECT string_agg(format(
                'ours.%I = theirs.%I%s', o.attname, t.attname,
                CASE WHEN o.attcollation <> 0 THEN ' COLLATE "C"' END
            ), ' AND ')
            FROM unnest(c.confkey, c.conkey) k (ours, theirs)
            JOIN pg_attribute o ON o.attrelid = c.confrelid AND o.attnum = k.ours
            JOIN pg_attribute t ON t.attrelid = c.conrelid AND t.attnum = k.theirs
        ) AS matches
        FROM pg_constraint c
        WHERE c.contype = 'f' AND c.conparentid = 0 AND c.confrelid = ANY (ARRAY[
            'statewise_instances', 'statewise_history', 'statewise_references', 'statewise_outbox'
        ]::regclass[])
        ORDER BY c.oid
    LOOP
        BEGIN
            EXECUTE format(
                'SELECT ARRAY(SELECT DISTINCT ours.id FROM %s ours WHERE ours.id = ANY ($1)'
                ' AND ours.workflow = $2 AND EXISTS (SELECT FROM %s theirs WHERE %s))',
                key.ours, key.theirs, key.matches
            ) INTO staying USING going, of_workflow;
        EXCEPTION WHEN insufficient_privilege THEN
            -- Rows that this role may not see may point at any of them.
            staying := going;
        END;
        RETURN QUERY SELECT unnest(staying), 'table ' || key.theirs::text;
        going := ARRAY(SELECT unnest(going) EXCEPT SELECT unnest(staying));
    END LOOP;

    DELETE FROM statewise_outbox o WHERE o.id = ANY (going) AND o.workflow = of_workflow;
    DELETE FROM statewise_references r WHERE r.id = ANY (going) AND r.workflow = of_workflow;
    DELETE FROM statewise_history h WHERE h.id = ANY (going) AND h.workflow = of_workflow;
    DELETE FROM statewise_instances i WHERE i.id = ANY (going) AND i.workflow = of_workflow;
    RETURN QUERY SELECT unnest(going), NULL;
END $$;

-- The data.

INSERT INTO statewise_declarations (workflow, revision, fingerprint, transitions) VALUES
('shipment', '1', '6801897178691945765', '[[null,null,"New"],["New","Lose","Lost"]]'),
('shipment', '2', '981251821505530253', '[[null,null,"Packed"],["Packed","Book","Booking"],["Packed","Wait","Waiting"],["Booking","Wait","Waiting"],["Packed","Collect","Moving"],["Waiting","Collect","Moving"],["Moving","Deliver","Delivered"],["Packed","Lose","Lost"],["Booking","Lose","Lost"],["Waiting","Lose","Lost"]]');

INSERT INTO statewise_history (id, sequence, version, revision, token, at, deferred_by, workflow, kind, from_state, to_state, event, message, key, actor, reason, detail, metadata, payload) VALUES
('00000000-0000-0000-0000-000000000001', '1', '0', '2', '-8502362951359275472', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, 'request-1', NULL, NULL, NULL, NULL, '{"depot":"north","label":"keyed","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000001', '2', '1', '2', '-8502362951359275471', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Moving', 'Collect', NULL, 'evt-1', 'carrier', 'scanned', NULL, '[1,2]', '{"type":"Collect","tracking":"T-keyed"}'),
('00000000-0000-0000-0000-000000000001', '3', '1', '2', '-8502362951359275468', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'duplicate', NULL, 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-keyed"}'),
('00000000-0000-0000-0000-000000000001', '4', '1', '2', '-8502362951359275467', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'rejected', NULL, 'Moving', 'Lose', NULL, NULL, NULL, NULL, 'Lose is not allowed in Moving', NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-000000000001', '5', '2', '2', '-8502362951359275466', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Moving', 'Delivered', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
('00000000-0000-0000-0000-000000000001', '6', '2', '2', '-8502362951359275465', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'ignored', NULL, 'Delivered', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-keyed"}'),
('00000000-0000-0000-0000-000000000002', '1', '0', '2', '-8502362951359275464', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"retrying","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000002', '2', '1', '2', '-8502362951359275464', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000002', '3', '1', '2', '-8502362951359275459', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'attempt_failed', NULL, 'Booking', NULL, 'Book', NULL, 'worker', NULL, 'busy', NULL, NULL),
('00000000-0000-0000-0000-000000000003', '1', '0', '2', '-8502362951359275463', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"dead letter","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000003', '2', '1', '2', '-8502362951359275463', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000003', '3', '1', '2', '-8502362951359275430', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'dead_letter', NULL, 'Booking', NULL, 'Invoice', NULL, 'worker', NULL, 'refused', NULL, NULL),
('00000000-0000-0000-0000-000000000004', '1', '0', '2', '-8502362951359275462', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"passed letter","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000004', '2', '1', '2', '-8502362951359275462', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000004', '3', '1', '2', '-8502362951359275447', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'dead_letter', NULL, 'Booking', NULL, 'Book', NULL, 'worker', NULL, 'refused', NULL, NULL),
('00000000-0000-0000-0000-000000000004', '4', '2', '2', '-8502362951359275447', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Booking', 'Lost', 'Lose', NULL, NULL, 'worker', NULL, NULL, NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-000000000005', '1', '0', '2', '-8502362951359275461', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"overdue","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000005', '2', '1', '2', '-8502362951359275461', '2025-01-01 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-overdue"}'),
('00000000-0000-0000-0000-000000000006', '1', '0', '2', '-8502362951359275427', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"leased","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000006', '2', '1', '2', '-8502362951359275427', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
('00000000-0000-0000-0000-000000000007', '1', '0', '2', '-8502362951359275424', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"unsent","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000007', '2', '1', '2', '-8502362951359275424', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Booking', 'Book', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000008', '1', '0', '2', '-8502362951359275422', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"withdrawn","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000008', '2', '1', '2', '-8502362951359275422', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
('00000000-0000-0000-0000-000000000008', '3', '2', '2', '-8502362951359275419', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Waiting', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-000000000009', '1', '0', '2', '-8502362951359275417', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"waiting","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000009', '2', '1', '2', '-8502362951359275417', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Waiting', 'Wait', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Wait"}'),
('00000000-0000-0000-0000-00000000000a', '1', '0', '2', '-8502362951359275416', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"deferred","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000a', '2', '0', '2', '-8502362951359275413', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'deferred', NULL, 'Packed', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
('00000000-0000-0000-0000-00000000000b', '1', '0', '2', '-8502362951359275412', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"deferred and due","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000b', '2', '0', '2', '-8502362951359275408', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'deferred', NULL, 'Packed', 'Deliver', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Deliver"}'),
('00000000-0000-0000-0000-00000000000b', '3', '1', '2', '-8502362951359275407', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Moving', 'Collect', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Collect","tracking":"T-due"}'),
('00000000-0000-0000-0000-00000000000c', '1', '0', '2', '-8502362951359275406', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"held","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000c', '2', '0', '2', '-8502362951359275403', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'held', NULL, 'Packed', NULL, NULL, NULL, 'support', 'damaged', NULL, NULL, NULL),
('00000000-0000-0000-0000-00000000000c', '3', '0', '2', '-8502362951359275401', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'deferred', NULL, 'Packed', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-00000000000d', '1', '0', '2', '-8502362951359275400', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"escalated","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000d', '2', '1', '2', '-8502362951359275400', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-00000000000d', '3', '1', '2', '-8502362951359275398', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'escalated', NULL, 'Lost', 'Deliver', NULL, NULL, NULL, NULL, 'Deliver arrived in Lost', NULL, '{"type":"Deliver"}'),
('00000000-0000-0000-0000-00000000000e', '1', '0', '2', '-8502362951359275396', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'adopted', NULL, 'Moving', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"adopted","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000f', '1', '0', '1', '-8502362951359275395', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'New', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"upgraded"}'),
('00000000-0000-0000-0000-00000000000f', '2', '0', '2', '-8502362951359275390', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'upgraded', 'New', 'Packed', NULL, NULL, NULL, NULL, NULL, 'revision 1 to 2', NULL, NULL),
('00000000-0000-0000-0000-00000000000f', '3', '1', '2', '-8502362951359275390', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'applied', 'Packed', 'Lost', 'Lose', NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"Lose"}'),
('00000000-0000-0000-0000-000000000010', '1', '0', '1', '-8502362951359275393', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'New', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"depot":"north","label":"outdated"}'),
('00000000-0000-0000-0000-000000000011', '1', '0', '2', '-8502362951359275388', '2025-01-02 00:00:00.000001+00', NULL, 'shipment', 'created', NULL, 'Packed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, E'{"depot":"north","label":"it''s \\"odd\\" \\\\ ü 📦","grams":18446744073709551615}');

INSERT INTO statewise_instances (id, version, token, sequence, entered_by, messages, queued, revision, created_at, entered_at, updated_at, deadline_at, fired_at, wake_at, lease, leased_until, passed_by, held_by, held_at, deferred_due, workflow, state, scope, wake_queue, hold_cause, deferred, state_data, data) VALUES
('00000000-0000-0000-0000-000000000001', '2', '-8502362951359275466', '6', '5', '0', '0', '2', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Delivered', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"keyed","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000002', '1', '-8502362951359275464', '3', '2', '3', '2', '2', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Booking', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"retrying","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000003', '1', '-8502362951359275463', '3', '2', '3', '1', '2', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Booking', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"dead letter","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000004', '2', '-8502362951359275447', '4', '4', '3', '0', '2', '2025-01-01 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Lost', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"passed letter","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000005', '1', '-8502362951359275461', '2', '2', '0', '0', '2', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', '2025-01-01 00:00:00.000001+00', '2025-01-01 01:00:00.000001+00', NULL, '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Moving', 'north', 'overdue:Moving', NULL, NULL, '{"tracking":"T-overdue"}', '{"depot":"north","label":"overdue","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000006', '1', '-8502362951359275427', '2', '2', '1', '1', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-02-01 00:00:00.000001+00', NULL, '2025-02-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Waiting', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"leased","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000007', '1', '-8502362951359275424', '2', '2', '3', '2', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Booking', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"unsent","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000008', '2', '-8502362951359275419', '3', '3', '1', '1', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Lost', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"withdrawn","grams":18446744073709551615}'),
('00000000-0000-0000-0000-000000000009', '1', '-8502362951359275417', '2', '2', '1', '1', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-02-01 00:00:00.000001+00', NULL, '2025-02-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Waiting', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"waiting","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000a', '0', '-8502362951359275416', '2', '1', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Packed', 'north', '', NULL, '[2]', '{}', '{"depot":"north","label":"deferred","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000b', '1', '-8502362951359275407', '3', '3', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 01:00:00.000001+00', NULL, '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'true', 'shipment', 'Moving', 'north', '', NULL, '[2]', '{"tracking":"T-due"}', '{"depot":"north","label":"deferred and due","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000c', '0', '-8502362951359275406', '3', '1', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, '2', '2025-01-02 00:00:00.000001+00', 'false', 'shipment', 'Packed', 'north', '', 'damaged', '[3]', '{}', '{"depot":"north","label":"held","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000d', '1', '-8502362951359275400', '3', '2', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, '3', '2025-01-02 00:00:00.000001+00', 'false', 'shipment', 'Lost', 'north', '', 'Deliver arrived in Lost', NULL, '{}', '{"depot":"north","label":"escalated","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000e', '0', '-8502362951359275396', '1', '1', '0', '0', '2', '2023-11-29 00:00:00.000001+00', '2023-11-29 00:00:00.000001+00', '2023-11-29 00:00:00.000001+00', '2023-11-29 01:00:00.000001+00', NULL, '2023-11-29 01:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Moving', 'north', '', NULL, NULL, '{"tracking":"T-adopted"}', '{"depot":"north","label":"adopted","grams":18446744073709551615}'),
('00000000-0000-0000-0000-00000000000f', '1', '-8502362951359275390', '3', '3', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Lost', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"upgraded","grams":1}'),
('00000000-0000-0000-0000-000000000010', '0', '-8502362951359275393', '1', '1', '0', '0', '1', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'New', 'north', '', NULL, NULL, '{}', '{"depot":"north","label":"outdated"}'),
('00000000-0000-0000-0000-000000000011', '0', '-8502362951359275388', '1', '1', '0', '0', '2', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'false', 'shipment', 'Packed', 'north', '', NULL, NULL, '{}', E'{"depot":"north","label":"it''s \\"odd\\" \\\\ ü 📦","grams":18446744073709551615}');

INSERT INTO statewise_outbox (id, message_id, position, revision, attempts, lease, created_at, due_at, leased_until, passed_by, failing_since, dead_at, queued, withdrawable, withdrawn, passed, workflow, name, state, error, trace, payload) VALUES
('00000000-0000-0000-0000-000000000002', '01a2d701-0ea3-7746-b559-c0b404f241d8', '1', '2', '1', '-8502362951359275459', '2025-01-01 00:00:00.000001+00', '2025-01-03 00:00:00.000001+00', NULL, NULL, '2025-01-02 00:00:00.000001+00', NULL, 'true', 'false', 'false', 'false', 'shipment', 'Book', 'Booking', 'busy', NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000002', '01a2d701-0ea3-7746-b559-c0b5454a8931', '2', '2', '0', '-8502362951359275464', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'true', 'false', 'false', 'false', 'shipment', 'Invoice', 'Booking', NULL, NULL, '{"type":"Invoice"}'),
('00000000-0000-0000-0000-000000000003', '01a2d701-0ea4-7022-9b4a-ce1496c7d08f', '2', '2', '1', '-8502362951359275430', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', 'true', 'false', 'false', 'false', 'shipment', 'Invoice', 'Booking', 'refused', NULL, '{"type":"Invoice"}'),
('00000000-0000-0000-0000-000000000004', '01a2d701-0ea5-7209-9c22-c7c25ca5e0a2', '1', '2', '1', '-8502362951359275447', '2025-01-01 00:00:00.000001+00', NULL, NULL, NULL, '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', 'false', 'false', 'false', 'true', 'shipment', 'Book', 'Booking', 'refused', NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000006', '01a2d701-0ebc-7591-9dd1-b0944cdf245d', '1', '2', '1', '-8502362951359275426', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, 'true', 'true', 'false', 'false', 'shipment', 'Remind', 'Waiting', NULL, NULL, '{"type":"Remind"}'),
('00000000-0000-0000-0000-000000000007', '01a2d701-0ec1-70de-b358-7ccd22459800', '1', '2', '0', '-8502362951359275424', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, 'true', 'false', 'false', 'false', 'shipment', 'Book', 'Booking', NULL, NULL, '{"type":"Book"}'),
('00000000-0000-0000-0000-000000000007', '01a2d701-0ec1-70de-b358-7ccede137ab5', '2', '2', '0', '-8502362951359275424', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, NULL, 'true', 'false', 'false', 'false', 'shipment', 'Invoice', 'Booking', NULL, NULL, '{"type":"Invoice"}'),
('00000000-0000-0000-0000-000000000007', '01a2d701-0ec1-70de-b358-7ccf36e632ce', '3', '2', '0', '-8502362951359275424', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, 'false', 'false', 'false', 'false', 'shipment', 'Count', 'Booking', NULL, NULL, '{"type":"Count"}'),
('00000000-0000-0000-0000-000000000008', '01a2d701-0ec2-76d9-a9b6-3303f8f68a35', '1', '2', '0', '-8502362951359275422', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, 'true', 'true', 'true', 'false', 'shipment', 'Remind', 'Waiting', NULL, NULL, '{"type":"Remind"}'),
('00000000-0000-0000-0000-000000000009', '01a2d701-0ec4-73c4-b8a5-d6476a3e8460', '1', '2', '0', '-8502362951359275417', '2025-01-02 00:00:00.000001+00', '2025-01-02 00:00:00.000001+00', NULL, NULL, NULL, NULL, 'true', 'true', 'false', 'false', 'shipment', 'Remind', 'Waiting', NULL, NULL, '{"type":"Remind"}');

INSERT INTO statewise_references (id, workflow, field, value, scope) VALUES
('00000000-0000-0000-0000-000000000001', 'shipment', '', 'request-1', 'north'),
('00000000-0000-0000-0000-000000000001', 'shipment', 'label', 'keyed', 'north'),
('00000000-0000-0000-0000-000000000001', 'shipment', 'tracking', 'T-keyed', 'north'),
('00000000-0000-0000-0000-000000000002', 'shipment', 'label', 'retrying', 'north'),
('00000000-0000-0000-0000-000000000003', 'shipment', 'label', 'dead letter', 'north'),
('00000000-0000-0000-0000-000000000004', 'shipment', 'label', 'passed letter', 'north'),
('00000000-0000-0000-0000-000000000005', 'shipment', 'label', 'overdue', 'north'),
('00000000-0000-0000-0000-000000000005', 'shipment', 'tracking', 'T-overdue', 'north'),
('00000000-0000-0000-0000-000000000006', 'shipment', 'label', 'leased', 'north'),
('00000000-0000-0000-0000-000000000007', 'shipment', 'label', 'unsent', 'north'),
('00000000-0000-0000-0000-000000000008', 'shipment', 'label', 'withdrawn', 'north'),
('00000000-0000-0000-0000-000000000009', 'shipment', 'label', 'waiting', 'north'),
('00000000-0000-0000-0000-00000000000a', 'shipment', 'label', 'deferred', 'north'),
('00000000-0000-0000-0000-00000000000b', 'shipment', 'label', 'deferred and due', 'north'),
('00000000-0000-0000-0000-00000000000b', 'shipment', 'tracking', 'T-due', 'north'),
('00000000-0000-0000-0000-00000000000c', 'shipment', 'label', 'held', 'north'),
('00000000-0000-0000-0000-00000000000d', 'shipment', 'label', 'escalated', 'north'),
('00000000-0000-0000-0000-00000000000e', 'shipment', 'label', 'adopted', 'north'),
('00000000-0000-0000-0000-00000000000e', 'shipment', 'tracking', 'T-adopted', 'north'),
('00000000-0000-0000-0000-00000000000f', 'shipment', 'label', 'upgraded', 'north'),
('00000000-0000-0000-0000-000000000010', 'shipment', 'label', 'outdated', 'north'),
('00000000-0000-0000-0000-000000000011', 'shipment', 'label', E'it''s "odd" \\ ü 📦', 'north');

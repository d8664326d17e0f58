-- A lookup is (workflow, id, key, sequence, field, value, scope).
SELECT l.key, i.id, i.version, i.revision, i.state, i.state_data, i.data,
    i.token, i.sequence, i.entered_by, i.scope, i.created_at,
    i.updated_at, i.entered_at, i.deadline_at, i.fired_at,
    i.held_by, i.held_at, i.hold_cause, i.deferred, i.deferred_due, i.wake_queue,
    (
        SELECT CASE WHEN h.kind NOT IN ('rejected', 'created') THEN h.sequence END
        FROM statewise_history h INDEXED BY statewise_history_key
        WHERE h.id = i.id AND h.key = l.value ->> 2 AND h.workflow = i.workflow
        ORDER BY h.sequence DESC LIMIT 1
    ),
    $2
FROM (SELECT key, jsonb(value) AS value FROM json_each($1) LIMIT -1 OFFSET 0) l CROSS JOIN statewise_instances i
WHERE i.workflow = l.value ->> 0 AND i.id = unhex(l.value ->> 1)

WITH l (n, workflow, id, key, sequence, field, value, scope) AS ({records})
SELECT l.n, i.id, i.version, i.revision, i.state, i.state_data, i.data,
    i.token, i.sequence, i.entered_by, i.scope, i.created_at,
    i.updated_at, i.entered_at, i.deadline_at, i.fired_at,
    i.held_by, i.held_at, i.hold_cause, i.deferred, i.deferred_due, i.wake_queue,
    CASE WHEN l.key IS NOT NULL THEN (
        SELECT CASE WHEN h.kind NOT IN ('rejected', 'created') THEN h.sequence END
        FROM statewise_history h INDEXED BY statewise_history_key
        WHERE h.id = i.id AND h.key = l.key AND h.workflow = i.workflow
        ORDER BY h.sequence DESC LIMIT 1
    ) END,
    ?
FROM l CROSS JOIN statewise_instances i WHERE i.workflow = l.workflow AND i.id = l.id

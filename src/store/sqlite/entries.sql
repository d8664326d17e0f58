-- A lookup is (workflow, id, key, sequence, field, value, scope).
SELECT l.key, h.id, h.sequence, h.version, h.revision, h.kind, h.from_state, h.to_state,
    h.event, h.message, h.payload, h.key, h.actor, h.reason, h.metadata, h.detail, h.deferred_at, h.at
FROM (SELECT key, jsonb(value) AS value FROM json_each($1) LIMIT -1 OFFSET 0) l CROSS JOIN statewise_history h
WHERE h.workflow = l.value ->> 0 AND h.id = unhex(l.value ->> 1) AND h.sequence = l.value ->> 3

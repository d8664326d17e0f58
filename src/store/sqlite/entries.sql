WITH l (n, workflow, id, key, sequence, field, value, scope) AS ({records})
SELECT l.n, h.id, h.sequence, h.version, h.revision, h.kind, h.from_state, h.to_state,
    h.event, h.message, h.payload, h.key, h.actor, h.reason, h.metadata, h.detail, h.deferred_by, h.at
FROM l CROSS JOIN statewise_history h
WHERE h.workflow = l.workflow AND h.id = l.id AND h.sequence = l.sequence

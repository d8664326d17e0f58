SELECT l.n, h.id, h.sequence, h.version, h.revision, h.kind, h.from_state, h.to_state,
    h.event, h.message, h.payload, h.key, h.actor, h.reason, h.metadata, h.detail, h.deferred_at, h.at
FROM unnest($1) l
CROSS JOIN LATERAL (
    SELECT * FROM statewise_history h
    WHERE h.id = l.id AND h.workflow = l.workflow AND h.sequence = l.sequence LIMIT 1
) h

SELECT id, sequence, version, revision, kind, from_state, to_state,
    event, message, payload, key, actor, reason, metadata, detail, deferred_by, at
FROM statewise_history
WHERE workflow = $1 AND id = $2 AND ($3 OR kind IN ('created', 'adopted', 'applied', 'upgraded'))
    AND sequence < $4
ORDER BY sequence DESC LIMIT $5

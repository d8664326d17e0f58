SELECT (message).id, (message).position, (message).message_id, (message).name, (message).payload,
    (message).revision, (message).state, (message).attempts, (message).lease, (message).queued,
    (message).withdrawn, (message).passed, (message).created_at, (message).due_at,
    (message).failing_since, (message).dead_at, (message).error, (message).trace, now
FROM statewise_claim_messages($1, $2, $3, $4, $5, $6, $7, $8, $9)

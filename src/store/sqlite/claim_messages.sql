-- Leases are in real time, whatever the store's clock says. A message that a worker has passed by,
-- for want of newer code, is at once open to workers with another declaration.
UPDATE statewise_outbox SET
    lease = $5, leased_until = CAST(unixepoch('subsec') * 1e6 AS INTEGER) + $6,
    passed_by = NULL, attempts = attempts + 1
WHERE rowid IN (
    SELECT rowid FROM statewise_outbox
    WHERE workflow = $1 AND due_at BETWEEN coalesce($9, -1e18) AND $8
        AND revision BETWEEN $2 AND $3
        AND (leased_until IS NULL OR leased_until <= unixepoch('subsec') * 1e6 OR passed_by <> $4)
    ORDER BY due_at LIMIT $7
)
RETURNING id, position, message_id, name, payload, revision, state, attempts, lease, queued,
    withdrawn, passed, created_at, due_at, failing_since, dead_at, error, trace, $8

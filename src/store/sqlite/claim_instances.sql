UPDATE statewise_instances SET
    lease = $5, leased_until = CAST(unixepoch('subsec') * 1e6 AS INTEGER) + $6, passed_by = NULL
WHERE rowid IN (
    SELECT rowid FROM statewise_instances
    WHERE workflow = $1 AND wake_queue = $9 AND wake_at <= $8 AND revision BETWEEN $2 AND $3
        AND (leased_until IS NULL OR leased_until <= unixepoch('subsec') * 1e6 OR passed_by <> $4)
    ORDER BY wake_at LIMIT $7
)
RETURNING id

-- What waits for a worker or a person. It reads no instance that is neither overdue nor held.
SELECT
    (SELECT count(*) FROM statewise_instances WHERE workflow = $1 AND deadline_at <= $2),
    (SELECT count(*) FROM statewise_instances WHERE workflow = $1 AND held_at IS NOT NULL),
    count(*) - count(dead_at),
    count(dead_at),
    min(CASE WHEN dead_at IS NULL THEN created_at END)
FROM statewise_outbox WHERE workflow = $1

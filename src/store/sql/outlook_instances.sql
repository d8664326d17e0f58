-- Each queue that has instances: whether one is due, and when the next will be. It hops through
-- the index from queue to queue, so it reads a few entries however long they are.
WITH RECURSIVE queues (name) AS (
    SELECT min(wake_queue) FROM statewise_instances WHERE workflow = $1 AND wake_at IS NOT NULL
    UNION ALL
    SELECT (
        SELECT min(wake_queue) FROM statewise_instances
        WHERE workflow = $1 AND wake_queue > name AND wake_at IS NOT NULL
    )
    FROM queues WHERE name IS NOT NULL
)
SELECT name,
    (SELECT min(wake_at) FROM statewise_instances
        WHERE workflow = $1 AND wake_queue = name AND wake_at <= $2) IS NOT NULL,
    (SELECT min(wake_at) FROM statewise_instances
        WHERE workflow = $1 AND wake_queue = name AND wake_at > $2)
FROM queues WHERE name IS NOT NULL

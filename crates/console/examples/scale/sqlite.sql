-- An invoice every ten seconds from 100 suppliers. One in twenty is overdue, and the rest archived.
INSERT INTO statewise_instances (
    id, workflow, state, version, token, sequence, entered_by, messages, queued, revision, scope,
    created_at, entered_at, updated_at, deadline_at, wake_queue, deferred_due, state_data, data
)
WITH RECURSIVE series (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < 3000000)
SELECT unhex(format('%032x', n)), 'invoice',
    iif(n % 20 = 0, 'Routed', 'Archived'), 0, n, 0, 0, 0, 0, 1, supplier,
    at, at, at, iif(n % 20 = 0, at, NULL), '', false, '{}',
    json_object('supplier', supplier, 'number', 'INV-' || n, 'total_cents', n,
        'iban', 'XX00' || n, 'degraded', json('false'))
FROM (
    SELECT n, 'supplier-' || (n / 20 % 100) AS supplier, (1700000000 + n * 10) * 1000000 AS at
    FROM series
)

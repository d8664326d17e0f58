-- An invoice every ten seconds from 100 suppliers. One in twenty is overdue, and the rest archived.
INSERT INTO statewise_instances (
    id, workflow, state, version, token, sequence, entered_by, messages, queued, revision, scope,
    created_at, entered_at, updated_at, deadline_at, wake_queue, deferred_due, state_data, data
)
SELECT lpad(to_hex(n), 32, '0')::uuid, 'invoice',
    CASE WHEN n % 20 = 0 THEN 'Routed' ELSE 'Archived' END, 0, n, 0, 0, 0, 0, 1, supplier,
    at, at, at, CASE WHEN n % 20 = 0 THEN at END, '', false, '{}',
    json_build_object('supplier', supplier, 'number', 'INV-' || n, 'total_cents', n,
        'iban', 'XX00' || n, 'degraded', false)
FROM generate_series(1, 3000000) n, LATERAL (
    SELECT 'supplier-' || n / 20 % 100 AS supplier, to_timestamp(1700000000 + n * 10) AS at
) details

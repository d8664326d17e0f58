-- A lookup is (workflow, id, key, sequence, field, value, scope).
-- One without a field matches any but that of creation keys, whose name is empty.
SELECT l.key, r.id
FROM (SELECT key, jsonb(value) AS value FROM json_each($1) LIMIT -1 OFFSET 0) l CROSS JOIN statewise_references r
WHERE r.workflow = l.value ->> 0 AND r.value = l.value ->> 5
    AND r.field = l.value ->> 4 AND r.scope = l.value ->> 6
UNION ALL
SELECT l.key, r.id
FROM (SELECT key, jsonb(value) AS value FROM json_each($1) LIMIT -1 OFFSET 0) l CROSS JOIN statewise_references r
WHERE (l.value ->> 4 IS NULL OR l.value ->> 6 IS NULL)
    AND r.workflow = l.value ->> 0 AND r.value = l.value ->> 5
    AND coalesce(r.field = l.value ->> 4, r.field <> '') AND coalesce(r.scope = l.value ->> 6, true)

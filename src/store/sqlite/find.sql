-- A lookup without a field matches any but that of creation keys, whose name is empty.
WITH l (n, workflow, id, key, sequence, field, value, scope) AS ({records})
SELECT l.n, r.id FROM l CROSS JOIN statewise_references r
WHERE r.value = l.value AND r.workflow = l.workflow AND r.field = l.field AND r.scope = l.scope
UNION ALL
SELECT l.n, r.id FROM l CROSS JOIN statewise_references r
WHERE (l.field IS NULL OR l.scope IS NULL) AND r.value = l.value AND r.workflow = l.workflow
    AND coalesce(r.field = l.field, r.field <> '') AND coalesce(r.scope = l.scope, true)

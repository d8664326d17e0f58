-- A proof is (id, token, sequence). foreign_keys.sql supplies a case for each of the application's
-- keys, and the version of the schema in which it found them.
INSERT INTO statewise_purges (id, workflow, obstacle)
SELECT i.id, i.workflow, CASE
    WHEN i.token <> proof.value ->> 1 OR i.sequence <> proof.value ->> 2
        OR $3 <> (SELECT schema_version FROM pragma_schema_version) THEN 'busy'
    WHEN EXISTS (
        SELECT 1 FROM statewise_outbox o WHERE o.id = i.id AND o.workflow = i.workflow AND NOT o.passed
    ) THEN 'messages'
    /* keys */
END
FROM jsonb_each($2) proof CROSS JOIN statewise_instances i
WHERE i.workflow = $1 AND i.id = unhex(proof.value ->> 0)
RETURNING id, obstacle

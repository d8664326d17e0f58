-- Without a unique key two processes may both insert, which is harmless, but neither ever waits.
INSERT INTO statewise_declarations (workflow, revision, fingerprint, transitions)
SELECT $1, $2, $3, $4
WHERE NOT EXISTS (SELECT 1 FROM statewise_declarations WHERE workflow = $1 AND fingerprint = $3)
RETURNING revision

-- Renews a lease, or with a fingerprint passes the instance by.
UPDATE statewise_instances SET leased_until = $4, passed_by = $5
WHERE workflow = $1 AND id = $2 AND lease = $3 AND passed_by IS NULL
RETURNING lease

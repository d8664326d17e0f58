-- Renews a lease, or with a fingerprint passes the message by and gives its attempt back.
UPDATE statewise_outbox SET
    leased_until = $4, passed_by = $5, attempts = attempts - CASE WHEN $5 IS NULL THEN 0 ELSE 1 END
WHERE workflow = $1 AND id = $2 AND lease = $3 AND position = $6 AND passed_by IS NULL
RETURNING lease

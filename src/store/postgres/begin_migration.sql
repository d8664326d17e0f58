-- The lock ends with the transaction. Its number spells "statewis".
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT pg_advisory_xact_lock(8319381538418551155);

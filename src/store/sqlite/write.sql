INSERT INTO statewise_changes
WITH changes AS ({records}) SELECT *, ? FROM changes WHERE column1 IS NOT NULL
RETURNING n, now

INSERT INTO statewise_changes
SELECT
    $2, value ->> 0, value ->> 1, value ->> 2, unhex(value ->> 3), value ->> 4, value ->> 5,
    value ->> 6, value ->> 7, value ->> 8, value ->> 9, value ->> 10, value ->> 11, value ->> 12,
    value ->> 13, value ->> 14, value ->> 15, value ->> 16, value ->> 17, value ->> 18,
    value ->> 19, value ->> 20, value ->> 21, value ->> 22, value ->> 23, value ->> 24,
    value ->> 25, value ->> 26, value ->> 27, value ->> 28, value ->> 29, value ->> 30,
    value ->> 31, jsonb_extract(value, '$[32]'), jsonb_extract(value, '$[33]'),
    jsonb_extract(value, '$[34]'), jsonb_extract(value, '$[35]')
FROM (SELECT key, jsonb(value) AS value FROM json_each($1) LIMIT -1 OFFSET 0)
RETURNING n, now

SELECT at FROM statewise_history
WHERE workflow = $1 AND id = $2 AND sequence > $3 AND token = $4 LIMIT 1

SELECT id, obstacle FROM statewise_purge($1, $2)

SELECT n, written_at FROM statewise_write($1, $2, $3, $4, $5, $6, true)

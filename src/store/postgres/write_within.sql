SELECT n, written_at FROM statewise_write_within($1, $2, $3, $4, $5, $6)

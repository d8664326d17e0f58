SELECT n, written_at FROM statewise_write_shared($1, $2)

SELECT * FROM statewise_read_entries($1)

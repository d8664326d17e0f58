SELECT * FROM statewise_read($1, $2)

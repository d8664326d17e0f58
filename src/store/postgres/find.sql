SELECT * FROM statewise_find($1)

-- Asked of the catalogue, because a failed statement would doom a caller's transaction.
SELECT EXISTS (SELECT FROM pg_class WHERE relname = 'statewise_format' AND pg_table_is_visible(oid))

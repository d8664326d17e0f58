-- For purge.sql: a case for each foreign key that points at one of an instance's rows.
-- `%w` and `%Q` quote the names.
SELECT (SELECT schema_version FROM pragma_schema_version), coalesce(group_concat(sql, ' '), '')
FROM (
    SELECT format(
        'WHEN EXISTS (SELECT 1 FROM "%w" ours JOIN "%w" theirs ON %s ' ||
        'WHERE ours.id = i.id AND ours.workflow = i.workflow) THEN %Q',
        k."table", t.name,
        group_concat(format(
            'ours."%w" = theirs."%w"',
            coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)),
            k."from"
        ), ' AND '),
        'table ' || t.name
    ) AS sql
    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
    WHERE t.type = 'table' AND lower(k."table") IN (
        'statewise_instances', 'statewise_history', 'statewise_references', 'statewise_outbox'
    )
    GROUP BY t.name, k.id
)

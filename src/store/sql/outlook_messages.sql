SELECT min(due_at) FROM statewise_outbox WHERE workflow = $1 AND due_at > $2

-- Takes the write lock. In a plain BEGIN, a read followed by a rival's commit fails every later write.
UPDATE statewise_format SET version = version WHERE false

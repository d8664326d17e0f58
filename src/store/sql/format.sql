SELECT max(version) FROM statewise_format

"""Tables as Arrow: `table` as it was read, and `columns` once `inference` has given each a type."""

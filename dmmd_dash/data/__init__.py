"""Reading data: `sources` list files, `formats` parse them, and `discover` sorts them into datasets and tables."""

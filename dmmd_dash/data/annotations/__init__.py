"""What labelling tools write beside images. It becomes ordinary tables, with a row per box or per image."""

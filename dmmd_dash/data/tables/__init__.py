"""Tables and vector files, however they were saved, become typed columns."""

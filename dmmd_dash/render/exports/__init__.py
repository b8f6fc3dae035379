"""A result for use elsewhere: as a report, as spreadsheets, or as text."""

"""The combined test: MMD for broad shifts, and scans for small groups of rows that one sample has more of."""

"""Fair representations: features in which a test finds a target, but not a sensitive attribute."""

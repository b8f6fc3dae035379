"""Settings and datasets become a result: the one pipeline behind browser, CLI and Python."""

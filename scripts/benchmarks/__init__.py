"""What scripts/bench runs. A module lists its suites in SUITES; each yields a header, then rows."""

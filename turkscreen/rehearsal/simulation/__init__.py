"""Running a strategy in memory, on the same engine as the daemon."""

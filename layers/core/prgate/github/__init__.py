"""Changes from GitHub, and verdicts back to it."""

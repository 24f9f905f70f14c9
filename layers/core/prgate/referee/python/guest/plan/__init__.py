"""Step 1: finds what changed, and the public names that lead to it. No judged code runs here."""

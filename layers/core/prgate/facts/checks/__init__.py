"""Facts about tests, linters and type checkers that a change makes easier to pass."""

"""The deployed stack: its queue, its table, the worker and the sweeper."""

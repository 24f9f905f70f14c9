"""The road from a change to a record, once, for every entry point."""

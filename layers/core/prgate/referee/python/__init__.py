"""Everything in the referee that is particular to Python."""

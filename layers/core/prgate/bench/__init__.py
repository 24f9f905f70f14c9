"""Benchmarks of the line reviewer and the referee, built from any repository."""

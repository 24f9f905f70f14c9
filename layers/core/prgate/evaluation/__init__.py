"""Replay, calibration and benchmarks."""

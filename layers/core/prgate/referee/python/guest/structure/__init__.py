"""Findings that the two versions' syntax trees prove, without running any code."""

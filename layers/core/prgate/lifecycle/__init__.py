"""The life cycle that the stack and the Action share: events, sign-offs, standing denies and check results.

The webhook function imports `events` and `jobs`, so this file imports nothing.
"""

"""Fetches the third-party packages that the judged code imports."""

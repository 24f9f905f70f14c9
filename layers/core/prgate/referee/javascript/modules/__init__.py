"""Finds the files that a job needs: imports, their resolution, and packages from the registry."""

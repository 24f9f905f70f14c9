"""Step 2: runs the repository's tests, and records their calls as the search's first inputs."""

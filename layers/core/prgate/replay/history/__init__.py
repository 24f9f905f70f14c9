"""What became of a repository's pull requests, and the labels that follow from it."""

"""prgate: approve, deny or needs-human for a pull request."""

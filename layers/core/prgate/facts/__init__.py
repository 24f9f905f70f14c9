"""What a pattern can establish about a change."""

"""Step 5: repeats steps 3 and 4 until the versions disagree, and then shrinks that input."""

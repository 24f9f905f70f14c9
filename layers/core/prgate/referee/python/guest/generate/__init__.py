"""Step 3: writes new inputs, and mutates earlier ones."""

"""Step 4: loads both versions, runs one input on each, and compares what they did."""

"""The pure decision: evidence and config in, a verdict and its reasons out."""

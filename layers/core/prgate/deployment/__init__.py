"""Sets up and checks a deployed stack."""

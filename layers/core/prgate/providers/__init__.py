"""The one road to any model."""

"""The page that `prgate ui` serves."""

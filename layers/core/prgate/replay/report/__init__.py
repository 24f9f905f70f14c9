"""A replay's figures, put into words once, and shown on a terminal, as Markdown and as a page."""

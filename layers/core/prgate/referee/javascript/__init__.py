"""The referee for JavaScript and TypeScript."""

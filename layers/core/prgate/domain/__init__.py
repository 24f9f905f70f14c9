"""The frozen types and the interfaces that the other packages share. Nothing here does I/O."""

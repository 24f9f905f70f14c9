"""Changes and trees from a local clone."""

from prgate.git.clone import Clone
from prgate.git.selection import local_change
from prgate.git.tree import GitTree

__all__ = ["Clone", "GitTree", "local_change"]

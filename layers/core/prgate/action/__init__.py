"""The GitHub Action, and the workflows that use it."""

from prgate.action.workflow_files import next_steps, workflows

__all__ = ["next_steps", "workflows"]

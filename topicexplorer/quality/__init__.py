"""How good topics are, how they match between fits, and how many to ask for."""

from topicexplorer.quality.intervals import wilson

__all__ = ["wilson"]

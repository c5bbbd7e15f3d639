"""Git objects -> Change."""

from .diff import as_added, read_change, whole_text
from .exclusions import Exclusions
from .history import History
from .repository import GitTree, Repository

__all__ = ["Exclusions", "GitTree", "History", "Repository", "as_added", "read_change", "whole_text"]

"""Sources -> Standards: the `.standards/` folder, other tools' rule files, Usable and MCP servers."""

from .library import is_standard_file, load, load_local

__all__ = ["is_standard_file", "load", "load_local"]

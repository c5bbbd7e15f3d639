"""What people decided about a pull request: waivers, and commands in comments."""

from .effect import Rulings
from .load import load_rulings
from .waiver_file import WAIVER_FILE, read_waiver_file

__all__ = ["WAIVER_FILE", "Rulings", "load_rulings", "read_waiver_file"]

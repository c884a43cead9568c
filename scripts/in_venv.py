"""Importing this restarts a script in the project's Python environment, if there is one."""

import os
import sys
from pathlib import Path

VENV = Path(__file__).resolve().parents[1] / ".venv"

# An environment that the user has activated is left alone.
if VENV.is_dir() and sys.prefix == sys.base_prefix:
    python = str(VENV / "bin/python")
    os.execv(python, [python, *sys.argv])

"""The user's cache folder, for what may be lost at any time and only costs time to make again."""

import os
from pathlib import Path


def user_cache() -> Path | None:
    """None for a user without a home. The folder may not exist yet, and may not be writable."""
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "repass")
    except RuntimeError:
        return None

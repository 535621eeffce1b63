"""A place for Numba's compiled kernels, even where nothing that it would choose can be written to."""

import atexit
import os
from pathlib import Path


def ensure_kernel_cache() -> None:
    """Numba tries the package's folder, then the user's cache, then fails. A private temporary folder prevents that."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    if "NUMBA_CACHE_DIR" in os.environ or _is_writable(Path(__file__).parent) or _is_writable(user_cache / "numba"):
        return
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="gaixie-")
    atexit.register(folder.cleanup)
    os.environ["NUMBA_CACHE_DIR"] = folder.name


def _is_writable(folder: Path) -> bool:
    """Whether a folder can be written to, or made."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.access(place, os.F_OK))
    return os.access(nearest, os.W_OK)

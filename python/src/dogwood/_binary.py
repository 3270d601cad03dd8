"""Where the dogwood program is."""

import os
import shutil
from contextlib import suppress
from importlib import metadata


def find_binary() -> str:
    """Return `DOGWOOD_BIN`, else the binary that was installed with this package, else the one on the PATH."""
    program = os.environ.get("DOGWOOD_BIN") or _installed() or "dogwood"
    if found := shutil.which(program):
        return os.path.abspath(found)
    raise RuntimeError(f"cannot run {program}: install Dogwood's wheel, put dogwood on the PATH, or set DOGWOOD_BIN")


def _installed() -> str | None:
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("dogwood-cli") or ():
            if file.name in ("dogwood", "dogwood.exe"):
                return str(file.locate())
    return None

"""The `stridescope` command of a pip installation: becomes the compiled one."""

import os
import signal
import sys
from pathlib import Path

from stridescope._native import COMMAND


def main() -> None:
    # A traced program must not inherit what Python did at its own start: it ignores these signals and may set LC_CTYPE.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    environment = {name: value for name, _, value in entries if name}
    try:
        os.execve(COMMAND, ["stridescope", *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"stridescope is not installed whole: cannot run {COMMAND}: {error.strerror}")


if __name__ == "__main__":
    main()

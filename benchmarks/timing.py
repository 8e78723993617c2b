"""What the speed benchmarks share."""

import subprocess
import sys
import tempfile
import time

# A child inherits its parent's peak memory, so the command reports its own.
COMMAND = (
    "import re, sys; from flawline.cli import main; main(sys.argv[1:]);"
    r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
)


def command(*words: object) -> tuple[float, float]:
    """One whole command's seconds and peak MB. Needs Linux."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        line = [sys.executable, "-c", COMMAND, *map(str, words), "--out", out]
        done = subprocess.run(line, capture_output=True, text=True, check=True)
        return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1000

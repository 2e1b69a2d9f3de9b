"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time


def timed(command, log, **options):
    """Seconds and peak MiB of one process."""
    start = time.perf_counter()
    with log.open("w") as out:
        child = subprocess.Popen([str(word) for word in command], stdout=out, stderr=out, **options)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(log.read_text())
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def write_lines(path, rows):
    with path.open("w") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)
    return str(path)

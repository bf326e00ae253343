"""Wall-clock time and peak memory of a command."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

HEALTHNER = [sys.executable, "-m", "healthner"]


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: int
    output: str


def time_command(*argv: object, **environment: str) -> Measurement:
    """Exit with the command's output if it fails."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, argv)), stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        if status:
            sys.exit(log.read())
        return Measurement(seconds, usage.ru_maxrss // 1024, log.read())

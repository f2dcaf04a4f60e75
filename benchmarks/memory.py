"""A process's peak memory, in one unit for every benchmark."""

import resource
import sys


def peak_megabytes(usage: resource.struct_rusage) -> float:
    """Linux starts a child's peak at its parent's, so the parent must be the smaller of the two."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6

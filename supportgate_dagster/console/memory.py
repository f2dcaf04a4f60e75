"""Keeps a server that lives long and has many threads from holding on to memory that it has freed."""

import ctypes
import platform

import pyarrow

# The options of glibc's mallopt(3).
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8
LARGE_BLOCK_BYTES = 256 * 1024


def limit_heap_growth() -> None:
    """By default each thread has a heap of its own, and so has Arrow. Each stays as large as it ever was."""
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 1)
        libc.mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES)  # such a block goes back to the system when freed

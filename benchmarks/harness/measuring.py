"""Clocks, CPU time and memory."""

import os
from contextlib import suppress

import psutil

from tests.servers import family


def percentile(values, share):
    return sorted(values)[min(int(share * len(values)), len(values) - 1)]


def cpu_seconds(pid):
    """Of a process and all that it has started."""
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def megabytes(pid):
    """The resident memory of a server's largest web process, and of all its processes. A worker has lower priority."""
    sizes = [(process.nice(), process.memory_info().rss / 1e6) for process in family(pid)]
    return max(size for nice, size in sizes if nice == sizes[0][0]), sum(size for _, size in sizes)


def proportional_megabytes(pid):
    """The memory of all of a server's processes, with a page that they share counted once. Linux only."""
    return sum(process.memory_full_info().pss for process in family(pid)) / 1e6


def machine():
    return f"{os.cpu_count()} cores, load average {psutil.getloadavg()[0]:.1f}"

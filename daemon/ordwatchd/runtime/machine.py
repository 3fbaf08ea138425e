"""What this process may use of the machine."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cores() -> int:
    """Return the cores that it may run on, or fewer if it may not keep them all busy."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (-(-quota // period) for quota, period in _group_limits("cpu.max"))
    return min([allowed or 1, *quotas])


def available_bytes() -> int:
    """Return the machine's memory, or a lower limit that is set for this process."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    return min(limits + [limit for (limit,) in _group_limits("memory.max")])


def _group_limits(name: str) -> Iterator[list[int]]:
    """Yield the numbers in this file of the process's control group, and of each group above."""
    with suppress(OSError, IndexError):
        group = Path(Path("/proc/self/cgroup").read_text().split("0::", 1)[1].strip())
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # it says "max" for no limit
                yield [*map(int, Path(f"/sys/fs/cgroup{level}/{name}").read_text().split())]

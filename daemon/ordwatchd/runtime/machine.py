"""What this process may use of the machine."""

import os
import resource
from contextlib import suppress
from pathlib import Path


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def available_bytes() -> int:
    """Return the machine's memory, or a lower limit that is set for this process."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    with suppress(OSError, IndexError):
        group = Path(Path("/proc/self/cgroup").read_text().split("0::", 1)[1].strip())
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # it says "max" for no limit
                limits.append(int(Path(f"/sys/fs/cgroup{level}/memory.max").read_text()))
    return min(limits)

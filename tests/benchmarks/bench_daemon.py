"""One source through Mosquitto and the daemon, by the CPU time of the daemon's whole process.

Every check is on. A row misses its target unless every sample was analysed and the stream ends
`ok`, with no alarm on the way.
"""

import functools
import itertools

from ordwatch.sources import generate
from ordwatchd.capture.writer import fit_to_format
from ordwatchd.formats import FORMATS
from tests.benchmarks import load
from tests.benchmarks.harness import (
    Row,
    against_rngtest,
    at_least,
    rngtest_rate,
    speed,
    under,
    unless,
)
from tests.support.outside import DATA

ENTRY = {"topic": "s", "format": "u8", "learn_for": 0, "baseline_samples": 1 << 17}
ENTRY |= {"stale_after": 3600}
LEAD_IN = 18 << 16  # samples. A stream's first 2^20 are all looked at closely, which costs more


@functools.cache
def fast_source():
    """Return its bytes a second: 8 times those that `rngtest` checks."""
    return 8 * rngtest_rate()


def one_stream(colour="white", size=load.MESSAGE, rate=None, seconds=2, bursts=False, **keys):
    """Return the samples analysed in a CPU-second, any trouble, and the peak memory.

    Unless a `rate` of samples is given, it is the `fast_source`.
    """
    entry = ENTRY | keys
    format = FORMATS[entry["format"]]
    each = format.samples_in(size) or size // 8
    pace = rate / each if rate else fast_source() / size
    packets = load.packets(["s"], load.noise(entry["format"], each, colour))
    early, count = int(max(pace, LEAD_IN / each)), int(pace * seconds)
    with load.running(entry) as rig:
        rig.offer(packets, early, pace)
        if bursts:
            used = rig.offer_bursts(packets, count := count // load.BURST * load.BURST)
        else:
            used = rig.offer(packets, count, pace)
        trouble = rig.trouble((early + count) * each)
        return count * each / used, trouble, load.peak_memory(rig.daemon.process)


def headline():
    rates = {}
    for bursts, colour in itertools.product((False, True), ("white", "band-limited")):
        rates[bursts, colour], trouble, peak = one_stream(colour, bursts=bursts)
        work = f"Daemon, 64 KiB `u8`, {colour}, {'bursts and scrapes' if bursts else 'steady'}"
        yield unless(trouble, against_rngtest(work, rates[bursts, colour], 9 if bursts else 10))
        if len(rates) == 1:
            yield under("Daemon, peak memory", peak / 1e6, 300, "MB")
    u8 = rates[False, "white"]
    for name, keys in [
        ("`f32le`", {"format": "f32le"}),
        ("two channels of `i16le`", {"format": "i16le", "channels": 2}),
    ]:
        rate, trouble, _ = one_stream(**keys)
        row = at_least(f"Daemon, 64 KiB, {name}", speed(rate), f"`u8` {speed(u8)}", rate / u8, 0.5)
        yield unless(trouble, row)


def other_sources():
    for name, keys in [
        ("`u8` in 256-byte messages", {"size": 256, "rate": 4e6}),
        ("`u8` in 4 KiB messages", {"size": 4096, "rate": 3e7}),
        ("`bits`", {"format": "bits", "rate": 1e8}),
        ("`text`", {"format": "text", "rate": 1e6}),
    ]:
        rate, trouble, _ = one_stream(seconds=1, **keys)
        yield unless(trouble, Row(f"Daemon, {name}", speed(rate)))


def failed_source(count=1024):
    """A source in alarm must not cost much more than a healthy one. This one is a chaotic loop."""
    chaos = fit_to_format(generate("beta-x", 1 << 22), "u8").tobytes()
    packets = load.packets(["s"], itertools.cycle(load.cut(chaos)))
    with load.running(ENTRY) as rig:
        rig.offer(load.packets(["s"], load.noise("u8", load.MESSAGE)), count, count)
        rate = count * load.MESSAGE / rig.offer(packets, count, count)
        trouble = rig.trouble(2 * count * load.MESSAGE, ["alarm"])
    yield unless(trouble, Row("Daemon, `u8` that has failed", speed(rate)))


def nist_captures():
    """Each is sent once, to a new stream with the default settings, so this times its start."""
    captures = {path.stem: path.read_bytes() for path in sorted(DATA.glob("nist_*.bin"))}
    if not captures:
        return
    packets = [load.packet(name, part) for name in captures for part in load.cut(captures[name])]
    samples = sum(map(len, captures.values()))
    with load.running(*({"topic": name, "format": "u8"} for name in captures)) as rig:
        used = rig.offer(iter(packets), len(packets), per_second=1000)
        trouble = rig.trouble(samples, ["learning"])
    work = f"Daemon, NIST's {len(captures)} captures, each to a new stream"
    yield unless(trouble, Row(work, speed(samples / used)))


def rows():
    yield from headline()
    yield from other_sources()
    yield from failed_source()
    yield from nist_captures()

"""MQTT topic filters (MQTT 3.1.1, section 4.7), and the topics that ordwatch itself writes."""

from collections.abc import Iterable
from itertools import zip_longest

MAX_TOPIC_LENGTH = 1024  # a topic becomes a label on some sixty series
# Output topics add two levels, and brokers hang up beyond their limit: Mosquitto's is 200.
MAX_TOPIC_LEVELS = 100
OWN_OUTPUT = ("ordwatch/forecast/", "ordwatch/alarm/", "ordwatch/health/", "ordwatch/status/")


def output_topic(kind: str, label: str) -> str:
    """Return where to publish about a stream. A published topic may hold no wildcard.

    >>> output_topic("alarm", "rng/+/raw")
    'ordwatch/alarm/rng/%2B/raw'
    """
    return f"ordwatch/{kind}/{label}".replace("+", "%2B").replace("#", "%23")


def kind_of(topic: str) -> str:
    """Return the `kind` that `output_topic` was given."""
    return topic.split("/", 2)[1]


def has_wildcard(filter: str) -> bool:
    return "+" in filter or "#" in filter


def is_topic(name: str) -> bool:
    fits = 0 < len(name) <= MAX_TOPIC_LENGTH and name.count("/") < MAX_TOPIC_LEVELS
    return fits and not has_wildcard(name)


def filter_problem(filter: str) -> str | None:
    """Return why `filter` cannot be watched and what to do, or None."""
    levels = filter.split("/")
    if not 0 < len(filter) <= MAX_TOPIC_LENGTH or not filter.isprintable():
        return f"give a topic filter of 1 to {MAX_TOPIC_LENGTH} printable characters"
    if len(levels) > MAX_TOPIC_LEVELS:
        return f"has too many levels; use {MAX_TOPIC_LEVELS} or fewer"
    if levels[0] in ("$share", "$queue"):
        return (
            "a shared subscription deals one topic's messages out in turn, which ruins serial "
            "statistics; give each replica its own topic filters instead"
        )
    if "#" in levels[:-1] or any(has_wildcard(level) and len(level) > 1 for level in levels):
        return f"{filter!r} is not a filter; + must fill a level, and # the last level"
    if filter.startswith(OWN_OUTPUT):
        return f"{filter!r} is ordwatch's own output; watch the source's topic instead"
    return None


def overlap(first: str, second: str) -> bool:
    """Return whether some topic matches both filters. A topic is a filter that matches itself.

    >>> overlap("rng/+/raw", "rng/a/#"), overlap("rng/#", "rng"), overlap("#", "$SYS/uptime")
    (True, True, False)
    """
    if first.startswith("$") != second.startswith("$"):
        return False
    for one, other in zip_longest(first.split("/"), second.split("/")):
        if "#" in (one, other):
            return True
        if one is None or other is None or (one != other and "+" not in (one, other)):
            return False
    return True


def _covers(wide: str, narrow: str) -> bool:
    """Return whether `wide` matches every topic that `narrow` does, given that they overlap."""
    for one, other in zip_longest(wide.split("/"), narrow.split("/")):
        if one == "#":
            return True
        if other == "#" or one not in (other, "+"):
            return False
    return True


def subscriptions(wanted: Iterable[tuple[str, int]]) -> list[dict[str, int]]:
    """Put (filter, QoS) pairs in groups, within which none overlap.

    A filter is left out if a wider one matches all its topics.

    >>> subscriptions([("+/temp", 0), ("site/#", 1), ("site/a", 0), ("c", 0)])
    [{'site/#': 1, 'c': 0}, {'+/temp': 1}]
    """
    qos: dict[str, int] = {}
    for name, level in wanted:
        qos[name] = max(level, qos.get(name, 0))
    wild = sorted(filter(has_wildcard, qos), key=lambda f: (not f.endswith("#"), f))
    met = {f: [other for other in wild if other != f and overlap(f, other)] for f in qos}
    groups: list[dict[str, int]] = [{}]
    for name in dict.fromkeys([*wild, *qos]):
        if any(_covers(other, name) for other in met[name]):
            continue
        # It may deliver the messages of the filters that it overlaps, so it needs their QoS too.
        rivals = [other for other in qos if name in met[other]] if name in wild else []
        free = next((g for g in groups if not any(other in g for other in met[name])), None)
        if free is None:
            groups.append(free := {})
        free[name] = max(qos[other] for other in (name, *rivals))
    return groups

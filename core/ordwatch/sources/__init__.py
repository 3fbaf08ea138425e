"""Seeded test signals: the papers' systems, and healthy hardware for drills."""

from ordwatch.sources.catalogue import SOURCES, Source, generate
from ordwatch.sources.maps import lyapunov_exponent

__all__ = ["SOURCES", "Source", "generate", "lyapunov_exponent"]

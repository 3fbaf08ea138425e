"""Flicker noise as the yardstick: α_e, and the entropy and Ω that 1/f^α noise would show."""

from ordwatch.flicker.reference import omega_threshold, reference_entropy

__all__ = ["omega_threshold", "reference_entropy"]

"""Captures: reading and writing them, and reporting on them."""

from ordwatchd.capture.reader import Capture, open_capture

__all__ = ["Capture", "open_capture"]

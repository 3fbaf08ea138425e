"""Whose mistake it was decides what happens next."""

TOO_SHORT = 3  # the exit status for an input that is too short to judge


class UserError(Exception):
    """Bad usage, configuration or input file: one line says where, what and what to do. Exit 2."""

"""Whose mistake it was decides what happens next."""


class UserError(Exception):
    """Bad usage, configuration or input file: one line says where, what and what to do. Exit 2."""

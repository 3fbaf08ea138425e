"""The ordwatch service and command line."""

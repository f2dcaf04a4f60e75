"""Dagster wiring. Assets here are thin: the logic lives in the other packages."""

"""The help desks' own formats: one module a desk, each listed in `formats.py`."""

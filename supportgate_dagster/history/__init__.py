"""Support history, from exported files to threaded exchanges."""

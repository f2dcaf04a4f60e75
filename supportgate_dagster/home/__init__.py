"""A home and the settings that people keep in it."""

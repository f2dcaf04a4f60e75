"""Checks that need no model: what in a message needs a person, and what a draft may not say."""

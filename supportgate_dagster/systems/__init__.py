"""Anything that answers a message, in one shape, so that each is measured alike."""

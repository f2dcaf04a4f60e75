"""Drafts from approved answers."""

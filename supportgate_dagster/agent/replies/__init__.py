"""Drafts: past replies made fit for a new customer, chosen by agreement or rewritten by a model."""

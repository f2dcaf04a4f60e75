"""Measurements of any agent's answers, and the gates that read them."""

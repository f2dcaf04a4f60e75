"""A team's own bot, behind a URL or a Python function: what it is sent, and what it says."""

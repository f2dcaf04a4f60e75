"""Approved answers: one module reads each source, and the rest cut them into sections and search them."""

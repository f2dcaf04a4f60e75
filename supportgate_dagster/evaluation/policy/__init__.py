"""Thresholds resolved to numbers, their certificate, and what they decide on the labelled messages."""

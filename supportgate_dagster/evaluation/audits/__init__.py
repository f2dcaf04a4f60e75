"""Checks on the labels themselves, and on whether they still stand for the traffic."""

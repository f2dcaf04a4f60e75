"""Plays scenarios against a system. They find faults, and never count towards a go."""

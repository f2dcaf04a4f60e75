"""The index of past exchanges: what may be in it, how it is stored, and how it is searched."""

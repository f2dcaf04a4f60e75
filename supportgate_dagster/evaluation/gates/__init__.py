"""How each gate named in `evaluation/gates.py` is decided, and the verdict that they add up to."""

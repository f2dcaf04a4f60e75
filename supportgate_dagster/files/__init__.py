"""Tables as people save them, read in one place."""

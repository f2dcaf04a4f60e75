"""A home, its brands, and changes to the files that people own."""

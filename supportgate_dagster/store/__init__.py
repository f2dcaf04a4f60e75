"""Everything that is generated: where it is kept, and how it is written and read back."""

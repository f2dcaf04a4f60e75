"""What is particular to a language: telling which one a text is in, and the few words that rules need."""

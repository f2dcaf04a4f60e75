"""The checks behind the rules: what in a message needs a person, and what a draft may not say."""

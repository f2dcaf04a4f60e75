"""What every layer shares: messages, settings, errors, and small functions on text and vectors."""

"""Mail: markup to text, the author's own words, automatic messages, and mailboxes as history."""

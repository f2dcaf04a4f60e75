"""How soon a conversation reveals its cause."""

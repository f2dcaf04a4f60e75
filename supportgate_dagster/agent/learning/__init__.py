"""What the agent learns from a brand: the intent of a message, and the risk of answering it alone."""

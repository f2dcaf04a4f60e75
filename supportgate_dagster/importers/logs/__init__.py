"""Bots' logs, to whole conversations with their tool calls. One module reads each format."""

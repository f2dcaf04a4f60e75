"""The `supportgate` command."""

"""The report's chapters. Each turns assets into charts and tables, and measures nothing itself."""

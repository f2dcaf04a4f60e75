"""The report as one HTML file that needs no network, and the index across brands."""

"""One module for each API. A module imports its SDK only when it first calls the server."""

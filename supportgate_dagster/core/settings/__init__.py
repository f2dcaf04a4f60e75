"""The keys of the TOML files that people edit, as validated models."""

"""The encoder and the language models, behind their caches."""

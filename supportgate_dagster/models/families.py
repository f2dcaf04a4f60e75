"""Which models are related. A judge tends to favour text that its own family wrote."""

import re

# Checked in order, so that a distilled or tuned model counts as the one that it was made from.
FAMILIES = {
    "llama": r"(?<!o)llama|vicuna",
    "qwen": r"qwen|qwq",
    "mistral": r"(mi|mini|magi|code|dev)stral|mixtral",
    "gemma": r"gemma|gemini",
    "claude": r"claude",
    "gpt": r"gpt|^o\d",
}


def family_of(name: str) -> str:
    """
    >>> family_of("ollama:qwen2.5:7b"), family_of("openai:Qwen/Qwen3-32B"), family_of("ollama:phi4")
    ('qwen', 'qwen', 'phi')
    """
    model = name.partition(":")[2].rpartition("/")[2].lower()
    known = (family for family, pattern in FAMILIES.items() if re.search(pattern, model))
    return next(known, None) or re.split(r"[^a-z]", model)[0] or model

"""Whether a `labelled_by` or a `reviewer` names a person."""

import re

# Whole words, so that "model-labelled" and "gpt4" count and "Silverman" does not.
MACHINES = {
    *("model", "models", "llm", "gpt", "chatgpt", "ollama", "openai", "anthropic", "qwen", "llama", "judge"),
    *("keyword", "keywords", "regex", "rule", "rules", "heuristic", "auto", "automatic", "automated"),
    *("machine", "synthetic", "generated", "unverified", "silver"),
}
ALSO_SURNAMES = {"silver", "rule", "judge"}


def is_person(name: str) -> bool:
    """An empty name is taken to be a person's.

    >>> [is_person(name) for name in ("Jo Silver", "silver labels", "gpt4", "")]
    [True, False, False, True]
    """
    words = re.findall(r"[^\W\d_]+", name)
    if len(words) > 1 and words[-1].istitle() and words[-1].lower() in ALSO_SURNAMES:
        words.pop()
    return MACHINES.isdisjoint(word.lower() for word in words)

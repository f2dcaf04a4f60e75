"""Whether a `labelled_by` or a `reviewer` names a person."""

import re

# Whole words, so that "model-labelled" and "gpt4" count and "Silverman" does not.
MACHINES = {
    *("model", "models", "llm", "gpt", "chatgpt", "ollama", "openai", "anthropic", "qwen", "llama", "judge"),
    *("keyword", "keywords", "regex", "rule", "rules", "heuristic", "auto", "automatic", "automated"),
    *("machine", "synthetic", "generated", "unverified", "silver"),
    *("ai", "bot", "chatbot", "classifier", "script", "claude", "sonnet", "opus", "haiku", "gemini", "gemma"),
    *("mistral", "mixtral", "deepseek", "grok", "copilot", "cohere", "phi", "bert", "kimi", "glm"),
}
ALSO_SURNAMES = {"silver", "rule", "judge", "claude", "bot"}
ALSO_FIRST_NAMES = {"ai", "claude", "gemma", "phi", "bert", "kimi"}
MODEL_VARIANTS = {"code", "instant", "desktop", "assistant", "agent", "review", "reviewer", "large", "mini"}


def is_person(name: str) -> bool:
    """An empty name is taken to be a person's. A first name that is also a model's needs its surname.

    >>> [is_person(name) for name in ("Jo Silver", "silver labels", "gpt4", "")]
    [True, False, False, True]
    """
    if re.fullmatch(r"o\d(?:-\w+)*", name.strip(), re.IGNORECASE):  # OpenAI's o3, o4-mini
        return False
    words = re.findall(r"[^\W\d_]+", name)
    if "@" in name:  # "claude.roy@acme.ai" is read as the name "Claude Roy"
        words = re.findall(r"[^\W\d_]+", name := name.partition("@")[0].title())
    is_full_name = len(words) > 1 and all(map(str.istitle, words)) and not re.search(r"\d", name)
    if is_full_name and words[0].lower() in ALSO_FIRST_NAMES and words[1].lower() not in MODEL_VARIANTS:
        words.pop(0)
    if len(words) > 1 and words[-1].istitle() and words[-1].lower() in ALSO_SURNAMES:
        words.pop()
    return MACHINES.isdisjoint(word.lower() for word in words)

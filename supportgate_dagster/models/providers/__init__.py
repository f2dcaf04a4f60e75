"""One module for each API, by the prefix that names it in brand.toml."""

from supportgate_dagster.models.providers.anthropic_api import AnthropicProvider
from supportgate_dagster.models.providers.base import Provider
from supportgate_dagster.models.providers.ollama_api import OllamaProvider
from supportgate_dagster.models.providers.openai_api import OpenAIProvider

PROVIDERS: dict[str, type[Provider]] = {
    "ollama": OllamaProvider,
    "openai": OpenAIProvider,
    "anthropic": AnthropicProvider,
}

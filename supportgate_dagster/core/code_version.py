"""A digest of the code and the example files behind a module, so that no version is kept by hand."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The Dagster wiring reaches every layer and changes no result, so it is not followed.
IMPORT = re.compile(r"^from supportgate_dagster\.(?!defs\b)([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_version(module: str) -> str:
    """Changes with the module, all that it imports from this package, and the data files beside those."""
    sources, waiting = set(), _sources(module.partition(".")[2])
    while waiting:
        if (source := waiting.pop()) not in sources:
            sources.add(source)
            waiting += _imported_by(source)
    files = sources.union(*(_data_files(source.parent) for source in sources))
    return hashlib.sha256(b"".join(sorted(map(_digest, files)))).hexdigest()[:16]


def _sources(module: str) -> list[Path]:
    path = PACKAGE.joinpath(*module.split("."))
    return [source for source in (path.with_suffix(".py"), path / "__init__.py") if source.is_file()]


@cache
def _imported_by(source: Path) -> list[Path]:
    imports = IMPORT.findall(source.read_text(encoding="utf-8"))
    submodules = [f"{module}.{name}" for module, names in imports for name in re.findall(r"\w+", names)]
    return [path for module in [*(module for module, _ in imports), *submodules] for path in _sources(module)]


@cache
def _data_files(folder: Path) -> list[Path]:
    """Examples, prompts and templates: what is no Python, in this folder and in those that are no package."""
    entries = [entry for entry in folder.glob("[!._]*") if not (entry / "__init__.py").exists()]
    paths = [path for entry in entries for path in (entry, *entry.rglob("[!.]*"))]
    return [path for path in paths if path.is_file() and path.suffix not in (".py", ".pyc")]


@cache
def _digest(path: Path) -> bytes:
    content = path.read_bytes().replace(b"\r\n", b"\n")  # a checkout on Windows is the same code
    return hashlib.sha256(path.name.encode() + content).digest()

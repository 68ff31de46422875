"""Leads the imports of a copy of the project away from the working tree.

An editable install names the working tree, by a folder on the path or by a finder of its own.
Any other install from there has left files that would be the same at every revision.
Python runs this file at start-up, after it has read those.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TREE, COPY = os.environ["CALLCOST_ORIGINAL"], os.environ["CALLCOST_COPY"]
# The copy may be mounted over the tree, which is then seen here.
VIEW = os.environ["CALLCOST_TREE"]


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def moved(path: str) -> str:
    real = os.path.realpath(path)
    if not is_within(real, TREE) or is_within(real, COPY) or "/site-packages" in real:
        return path
    for prefix in os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix):
        if is_within(real, prefix) and not is_within(TREE, prefix):
            return path
    return COPY + real[len(TREE) :]


def redirect(finder: Any) -> None:
    find_spec = finder.find_spec

    def find_in_copy(name: str, *arguments: Any, **options: Any) -> Any:
        spec = find_spec(name, *arguments, **options)
        if not spec or not spec.has_location or moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin = moved(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    finder.find_spec = find_in_copy


def installed_from_tree(record: str) -> dict[str, str]:
    """The folder in the tree of each top-level name of a .dist-info folder."""
    try:
        with open(f"{record}/direct_url.json", "rb") as file:
            text = file.read()
        if b"file:" not in text or b'"editable": true' in text:
            return {}
        with open(f"{record}/RECORD", encoding="utf-8") as files:
            entries = {line.split(",")[0].split("/")[0] for line in files}
    except OSError:
        return {}
    import json
    from urllib.parse import unquote, urlsplit

    source = os.path.realpath(unquote(urlsplit(json.loads(text)["url"]).path))
    project = source if os.path.isdir(source) else TREE  # or a wheel of it
    return {
        entry.removesuffix(".py"): folder
        for folder in (project, f"{project}/lib", f"{project}/src")
        for entry in entries - {"..", "__pycache__"}
        if is_within(source, TREE)
        and os.path.exists(f"{VIEW}{folder[len(TREE) :]}/{entry}")
    }


class SourceFinder:
    """Finds in the copy what pip has installed from the tree."""

    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, *_: Any) -> Any:
        if name not in self.folders:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, [moved(self.folders[name])])
        if not spec:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def prefer_sources() -> None:
    folders: dict[str, str] = {}
    for site in sys.path:
        if site.endswith("-packages") and os.path.isdir(site):
            for name in os.listdir(site):
                if name.endswith(".dist-info"):
                    folders.update(installed_from_tree(f"{site}/{name}"))
    if folders:
        sys.meta_path.insert(0, SourceFinder(folders))


def run_the_usual_one() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


def main() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [moved(folder) for folder in sys.path if folder != here]
    for finder in sys.meta_path:
        is_pythons = finder.__module__.startswith("_frozen_importlib")
        if not is_pythons and hasattr(finder, "find_spec"):
            redirect(finder)
    prefer_sources()
    run_the_usual_one()


main()

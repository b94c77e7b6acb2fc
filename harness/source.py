"""Digests of the code behind a plugin, so that no cached result outlives the code that made it."""

import ast
import hashlib
import pickletools
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cloudpickle

from harness.cache import digest

_CORE = Path(__file__).parent
_HALF = 16  # of a digest: the first half stands for code, and the second for this installation of its libraries


class Sources:
    """Follows imports by reading them, not by running them. Make one for each run: it remembers what it read."""

    def __init__(self) -> None:
        self._read: dict[Path, tuple[str, list[tuple[int, str]]]] = {}
        self._file = cache(_file)

    def of_class(self, cls: type) -> str:
        if is_unsaved(cls):
            pickled = cloudpickle.dumps(cls)
            # It refers to modules by name, so any word in it may be one.
            words = {word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str)}
            imports = [
                (0, word) for word in words if all(map(str.isidentifier, word.split("."))) and word != "__main__"
            ]
            return _joined(hashlib.sha256(pickled).hexdigest(), [self._follow([], imports, {"harness"})])
        modules = [base.__module__ for base in cls.__mro__ if not _is_standard(base.__module__)]
        return _joined(cls.__qualname__, [self.of_module(module) for module in dict.fromkeys(modules)])

    def of_module(self, name: str) -> str:
        """Covers its own package, the kit and loose files by content, and other libraries by their installation."""
        return self._follow([Path(str(sys.modules[name].__file__))], [], {name.partition(".")[0], "harness"})

    def _follow(self, files: list[Path], imports: list[tuple[int, str]], own: set[str]) -> str:
        seen = {_CORE / "__init__.py"}  # that one leads to reports, which change no score
        parts: set[str] = set()
        libraries: set[str] = set()

        def visit(file: Path) -> None:
            if file not in seen:
                seen.add(file)
                content, own_imports = self._content_and_imports(file)
                parts.add(content)
                follow(own_imports, file)

        def follow(imports: list[tuple[int, str]], importer: Path) -> None:
            for level, module in imports:
                top, *inner = module.split(".")
                if level:
                    files.extend(self._file(importer.parents[level - 1], top, *inner))
                elif _is_standard(top) or not (origin := _origin(top)):
                    continue
                elif top not in own and _holds_libraries(origin.parents[origin.stem == "__init__"]):
                    libraries.add(f"{top} {origin.stat().st_size} {origin.stat().st_mtime_ns}")
                else:
                    folder = origin.parent if origin.stem == "__init__" else origin.with_suffix("")
                    files.extend(self._file(folder, *inner))

        follow(imports, Path())
        while files:
            visit(files.pop())
        return digest(sorted(parts))[:_HALF] + digest(sorted(libraries))[:_HALF]

    def _content_and_imports(self, file: Path) -> tuple[str, list[tuple[int, str]]]:
        if file not in self._read:
            source = file.read_bytes()
            self._read[file] = hashlib.sha256(source).hexdigest(), _imports(source) if file.suffix == ".py" else []
        return self._read[file]


def _joined(name: str, digests: list[str]) -> str:
    return digest(name, [one[:_HALF] for one in digests])[:_HALF] + digest([one[_HALF:] for one in digests])[:_HALF]


def same_code(cls: type, source: str) -> bool:
    """Whether the class is the one with that digest, on a machine that may have installed its libraries by itself."""
    return Sources().of_class(cls)[:_HALF] == source[:_HALF]


def is_unsaved(cls: type) -> bool:
    """Whether a class lives only in memory, as in a notebook, a script or a function."""
    in_file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return cls.__module__ == "__main__" or "<locals>" in cls.__qualname__ or not in_file


def shadowed_neighbour(file: Path) -> Path | None:
    """A file beside this one that it imports, but whose name leads somewhere else."""
    neighbours = {file.with_name(f"{module.partition('.')[0]}.py") for _, module in _imports(file.read_bytes())} - {
        file
    }
    return next((other for other in neighbours if other.is_file() and _origin(other.stem) != other), None)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


@cache
def _holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


@cache
def _imports(source: bytes) -> list[tuple[int, str]]:
    """(relative level, dotted name) of every import, those inside functions too."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return []  # the cell that imports it reports that
    found, nodes = [], list[ast.AST]([tree])
    while nodes:
        node = nodes.pop()
        # An import is a statement, so expressions, which are most of the tree, need no visit.
        nodes += [inner for inner in ast.iter_child_nodes(node) if not isinstance(inner, ast.expr)]
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [(node.level, ".".join(filter(None, [node.module, alias.name]))) for alias in node.names]
    return found


def _origin(top: str) -> Path | None:
    try:
        spec = find_spec(top)
    except ValueError:  # a module made in memory
        return None
    if spec and spec.has_location:
        return Path(str(spec.origin))
    return Path(next(iter(spec.submodule_search_locations))) if spec and spec.submodule_search_locations else None


def _file(folder: Path, *names: str) -> list[Path]:
    """The deepest module that a dotted name reaches below `folder`, if any; the rest of it is an attribute."""
    for length in range(len(names), -1, -1):
        stem = folder.joinpath(*names[:length])
        for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if file.is_file():
                return [file]
    return []

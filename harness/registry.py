"""Finding plugins: the four hooks, from installed packages and from files."""

import logging
import sys
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path

import pluggy

from harness.cache import digest, file_digest
from harness.errors import InputError, did_you_mean
from harness.parameters import parameters_of
from harness.plugin import Attack, Dataset, Defense, Plugin, Task
from harness.source import shadowed_neighbour

ROLES: dict[str, type[Plugin]] = {"dataset": Dataset, "attack": Attack, "defense": Defense, "task": Task}

hookspec = pluggy.HookspecMarker("harness")
log = logging.getLogger("harness")


class Hooks:
    @hookspec
    def harness_datasets(self) -> None:
        """Return a list of Dataset classes."""

    @hookspec
    def harness_attacks(self) -> None:
        """Return a list of Attack classes."""

    @hookspec
    def harness_defenses(self) -> None:
        """Return a list of Defense classes."""

    @hookspec
    def harness_tasks(self) -> None:
        """Return a list of Task classes."""


@dataclass
class Registry:
    classes: dict[str, type[Plugin]] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    packages: dict[str, tuple[str, str]] = field(default_factory=dict)  # for installed plugins: name and version
    files: list[Path] = field(default_factory=list)  # which workers import too
    broken: list[str] = field(default_factory=list)

    def named(self, *roles: str) -> dict[str, type[Plugin]]:
        return {name: cls for name, cls in sorted(self.classes.items()) if role_of(cls) in roles}

    def find(self, name: str, *roles: str) -> type[Plugin]:
        """The plugin of that name. Raises LookupError with a message for the user."""
        choices, wanted = self.named(*roles), " or ".join(roles)
        if name in choices:
            return choices[name]
        if name in self.classes:
            raise LookupError(f"'{name}' is one of the {role_of(self.classes[name])}s, so it cannot be the {wanted}.")
        broken = f" It may be in a plugin that failed to load: {', '.join(self.broken)}." if self.broken else ""
        raise LookupError(f"unknown {wanted} '{name}'. {did_you_mean(name, choices)}{broken}")

    def add(self, cls: type[Plugin], origin: str) -> None:
        if self.classes.setdefault(cls.name, cls) is not cls:
            first = f"{self.classes[cls.name].__name__} from {self.origins[cls.name]}"
            raise InputError(
                f"two plugins are named '{cls.name}': {first} and {cls.__name__} from {origin}. Rename one."
            )
        self.origins.setdefault(cls.name, origin)


def role_of(cls: type[Plugin]) -> str:
    return next(role for role, base in ROLES.items() if issubclass(cls, base))


def discover(extra: Iterable[str | Path | type[Plugin]] = ()) -> Registry:
    """Every installed plugin, and the `extra` files and classes. One that fails to load is only a warning."""
    registry = Registry()
    for point in entry_points(group="harness"):
        package = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        _load(registry, f"{package[0]} ({point.value})", point.load)
        registry.packages = dict.fromkeys(registry.classes, package) | registry.packages
    for item in extra:
        if isinstance(item, type):
            try:
                registry.add(_checked(item, Plugin), f"module {item.__module__}")
            except TypeError as error:
                raise InputError(str(error)) from error
        elif not Path(item).is_file():
            raise InputError(f"{item}: no such plugin file.")
        elif _load(registry, str(item), partial(import_file, Path(item).resolve())):
            registry.files.append(Path(item).resolve())
    return registry


def import_file(path: Path) -> types.ModuleType:
    """Import from the source itself: Python's bytecode cache misses an edit within a second that keeps the size."""
    name = f"harness_plugin_{digest(str(path), file_digest(path))}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # so that it can import the files beside it
        if other := shadowed_neighbour(path):
            raise ImportError(f"another module is already called '{other.stem}'; rename {other}")
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _load(registry: Registry, origin: str, load: Callable[[], object]) -> bool:
    # A manager for each module, so that a hook that raises takes only its own module down.
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(Hooks)
    try:
        manager.register(load(), origin)
        manager.check_pending()
        classes = [
            _checked(cls, base)
            for role, base in ROLES.items()
            for answer in getattr(manager.hook, f"harness_{role}s")()
            for cls in answer
        ]
        if not classes:
            raise TypeError("it offers no plugin; return its classes from a hook marked with @hookimpl")
    except (Exception, SystemExit) as error:
        log.warning("The plugin %s failed to load: %s: %s", origin, type(error).__name__, error)
        registry.broken.append(origin)
        return False
    for cls in classes:
        registry.add(cls, origin)
    return True


def _checked(cls: object, base: type[Plugin]) -> type[Plugin]:
    if not (isinstance(cls, type) and issubclass(cls, base) and issubclass(cls, tuple(ROLES.values()))):
        raise TypeError(f"{cls!r} is not a subclass of harness.{base.__name__}")
    if not isinstance(getattr(cls, "name", None), str):
        raise TypeError(f"{cls.__name__} has no `name`")
    parameters_of(cls)  # raises now if an annotation cannot be read
    return cls

"""`harness new`: an installable package with a working plugin, its entry point and a test."""

import keyword
import re
import shutil
import tempfile
from pathlib import Path

from harness.errors import InputError, did_you_mean
from harness.registry import ROLES, discover

NEXT = {
    "attack": "harness run quickstart --add {name}",
    "defense": "harness run quickstart --add {name}",
    "task": "harness run quickstart --set tasks={name}",
    "dataset": "harness run quickstart --set dataset={name} --set protocol=auto",
}


def create(role: str, name: str, parent: Path) -> list[str]:
    """Write the folder `name`, and return the commands to run next."""
    import jinja2

    if role not in ROLES:
        raise InputError(f"'{role}' is no kind of plugin. {did_you_mean(role, ROLES)}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            f"'{name}' cannot be a package's name. Use up to 40 letters, digits and hyphens, as in my-{role}."
        )
    if name in discover().classes or name == "all":
        raise InputError(f"a plugin named '{name}' is installed already. Choose another name.")
    if (parent / name).exists():
        raise InputError(f"{parent / name} exists already. Choose another name, or remove it.")
    title, module = re.sub("[-_]", "", name.title()), f"{name.lower().replace('-', '_')}_plugin"
    if keyword.iskeyword(title) or title in ("Attack", "Dataset", "Defense", "Recording", "Task", "Trace"):
        title = f"My{title}"
    commands = [f"pip install -e ./{name}", f"harness check {name}", NEXT[role].format(name=name)]
    files = {
        f"{module}.py": f"{role}.py",
        f"test_{module}.py": "test.py",
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), keep_trailing_newline=True)
    words = {"role": role, "name": name, "title": title, "module": module, "commands": commands}
    # Built aside, so that a failure leaves no half of a package.
    with tempfile.TemporaryDirectory(dir=parent) as aside:
        (folder := Path(aside) / name).mkdir()
        for file, template in files.items():
            (folder / file).write_text(templates.get_template(f"{template}.jinja").render(words), encoding="utf-8")
        shutil.move(folder, parent / name)
    return commands

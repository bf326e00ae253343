"""The span metric as a Space that `evaluate.load` opens without healthner."""

import ast

from healthner.errors import InvalidOptionError
from healthner.hub.cards import CARD_FILE, render_template
from healthner.hub.space import SpaceOptions, push_space, stage_space
from healthner.storage.locations import get_package_directory

# The metric's module, after those that it imports.
_MODULES = ("records", "scores", "storage/serialization", "scoring/matching", "scoring/span_metric")


def write_metric_space(options: SpaceOptions) -> str | None:
    """Return the Space's id, if it was pushed."""
    if not options.space:
        raise InvalidOptionError("The Space needs a directory.\nPass --space.", "space")
    name = options.space.resolve().name
    with stage_space(options.space, "static", options.overwrite, script_name := f"{name}.py") as directory:
        (directory / script_name).write_text(_bundle_modules(), "utf-8")
        (directory / CARD_FILE).write_text(card := render_template("metric.md", repo=name), "utf-8")
        (directory / "index.html").write_text(render_template("metric.html", usage=card.split("---\n", 2)[2]), "utf-8")
    return push_space(options.space, options)


def _bundle_modules() -> str:
    """Concatenate the modules, without their imports of each other."""
    sources = ((get_package_directory() / f"{module}.py").read_text(encoding="utf-8") for module in _MODULES)
    statements = [
        statement for source in sources for statement in ast.parse(source).body if not _is_own_import(statement)
    ]
    return ast.unparse(ast.Module(statements, [])) + "\n"


def _is_own_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("healthner")

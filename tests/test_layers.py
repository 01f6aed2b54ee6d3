"""Imports run one way, and every package that is imported is declared."""

import ast
import json
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "lib" / "scratchwork"
LAYERS = [
    {"records", "notebook_files", "paths", "storage", "text_pieces", "frames", "cache"},
    {"params", "formats", "results", "run_folder"},
    {"problems", "traces"},
    {"collect", "grading", "measures", "transplant", "faithfulness", "audit"},
    {"publish"},
    {"study"},
    {"experiments", "assembly"},
    {"explore", "inspect_solver", "project", "bundle", "plan", "runner", "cli", "__main__", "__init__"},
]


def imported_names(source):
    """Return the dotted name of all that the code imports, as in "scratchwork.paths.home"."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def imports():
    """Return, for each part of the library, the other parts that it imports."""
    graph = {}
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        others = graph.setdefault(own, set())
        for name in imported_names(file.read_text()):
            if name.startswith("scratchwork."):
                others.add(name.split(".")[1])
        others.discard(own)
    return graph


def package_name(requirement):
    name = re.match(r"[\w.-]+", requirement)[0]
    return re.sub(r"[_.]", "-", name).lower()


def code_in(file):
    if file.suffix == ".py":
        return file.read_text()
    cells = json.loads(file.read_text())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def declared_packages(folder):
    """Return the packages that a folder may import. What users run may not need the `dev` extra."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = list(project["dependencies"])
    for extra, of_extra in project["optional-dependencies"].items():
        if extra != "dev" or folder not in ("lib", "notebooks"):
            requirements += of_extra
    return {package_name(requirement) for requirement in requirements}


def test_imports_run_one_way():
    layer = {}
    for number, names in enumerate(LAYERS):
        layer |= dict.fromkeys(names, number)
    graph = imports()
    for own, others in graph.items():
        from_later_layers = [other for other in others if layer[other] > layer[own]]
        assert from_later_layers == [], own
    assert set(TopologicalSorter(graph).static_order()) == set(layer)


def test_the_analyses_make_no_calls_of_their_own():
    callers = {own for own, others in imports().items() if "collect" in others}
    assert callers == {"study", "experiments", "assembly", "bundle", "inspect_solver", "plan", "runner"}


def test_every_imported_package_is_declared():
    providers = packages_distributions()
    undeclared = set()
    for folder in ("lib", "notebooks", "tests", "perf", "training"):
        declared = declared_packages(folder)
        files = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.ipynb")]
        for file in files:
            modules = {name.partition(".")[0] for name in imported_names(code_in(file))}
            for module in modules - {*sys.stdlib_module_names, "scratchwork"}:
                packages = {package_name(name) for name in providers.get(module, [])}
                if packages and not packages & declared:
                    undeclared.add((file.name, module))
    assert not undeclared

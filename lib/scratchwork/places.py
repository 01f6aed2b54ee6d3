"""Where the notebooks, params and data are: in a checkout, in a folder made by `init`, or inside the package."""

from pathlib import Path


def shipped() -> Path:
    package = Path(__file__).parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent.parent


def project() -> Path | None:
    """The folder that the user works in. JupyterLab starts a kernel one level below it, in notebooks/."""
    here = Path.cwd()
    candidates = (here, here.parent) if here.name == "notebooks" else (here,)
    return next((folder for folder in candidates if (folder / "params" / "default.yaml").is_file()), None)


def default_params() -> Path:
    return (project() or shipped()) / "params" / "default.yaml"


def default_out(name: str = "default") -> Path:
    return (project() or Path.cwd()) / "runs" / name


def notebook_file(name: str, params_dir: Path) -> Path:
    """A user's own copy, beside their params, comes before the shipped one."""
    copies = (folder / "notebooks" / f"{name}.ipynb" for folder in (params_dir, params_dir.parent, shipped()))
    return next(copy for copy in copies if copy.is_file())

"""Which project a folder belongs to: its repository, shared by subfolders and worktrees, else the folder."""

import os
import re
from pathlib import Path

from nianlun.language.fold import fold
from nianlun.model.entry import digest
from nianlun.store.layout import slug


def project_of(folder: str | os.PathLike[str] | None) -> str | None:
    """A name that people can read, and a digest that keeps two folders called `app` apart."""
    if not folder:
        return None
    start = Path(folder).resolve()
    home = next((_main_checkout(place) for place in (start, *start.parents) if (place / ".git").exists()), start)
    return f"{slug(home.name.lower()[:40])}@{digest(os.path.normcase(home), 6)}"


def project_name(project: str) -> str:
    return project.rpartition("@")[0] or project


def belongs(project: str | None, here: str | None) -> bool:
    """Whether a memory of `project` is at home in the project `here`. A typed or imported one has a bare name."""
    return project in (None, here) or (here is not None and fold(project or "") == fold(project_name(here)))


def is_named(project: str, message: str) -> bool:
    name = re.escape(fold(project_name(project)))
    return bool(re.search(f"(?<![a-z0-9]){name}(?![a-z0-9])", fold(message)))


def _main_checkout(checkout: Path) -> Path:
    """A worktree's `.git` is a file that leads, through `commondir`, to the repository's own."""
    try:
        pointer = os.fsdecode((checkout / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = checkout / pointer / os.fsdecode((checkout / pointer / "commondir").read_bytes()).strip()
    except OSError:
        return checkout
    common = common.resolve()
    return common.parent if common.name == ".git" else common

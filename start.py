"""Set Nianlun up from this folder, with nothing but Python.

python start.py            install, then run `nianlun setup`
python start.py COMMAND    run any nianlun command, such as `panel`
python start.py test       install the test tools too, then run the tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# The tests drive these for real, and skip what needs one that is absent.
PROGRAMS = ("chromium", "git", "syncthing")


def run(*command: object) -> None:
    if status := subprocess.call([str(word) for word in command]):
        sys.exit(status)


def install(*, tests: bool) -> None:
    """The versions come from the lock file. pip fetches them, so that the user's mirror is honoured."""
    wanted = hashlib.sha256(os.fsencode(HERE) + (HERE / "uv.lock").read_bytes()).hexdigest()
    done = ENVIRONMENT / ("installed-tests" if tests else "installed")
    if done.exists() and done.read_text(encoding="utf-8") == wanted:
        return
    print("Installing into .venv; this takes a minute or two. 正在安装，需要一两分钟。", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    pinned = ENVIRONMENT / "requirements.txt"
    run(*pip, "uv")
    export = ("export", "--quiet", "--frozen", "--no-emit-project", "--project", HERE, "--output-file", pinned)
    run(PYTHON, "-m", "uv", *export, *([] if tests else ["--no-dev"]))
    run(*pip, "--requirement", pinned)
    run(*pip, "--no-deps", "--editable", HERE)
    for marker in {done, ENVIRONMENT / "installed"}:
        marker.write_text(wanted, encoding="utf-8")


def install_programs() -> None:
    missing = [name for name in PROGRAMS if not shutil.which(name)]
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", "fonts-wqy-microhei", *missing)
    elif missing:
        print(f"Tests that need {', '.join(missing)} are skipped until you install it.", flush=True)


def main(arguments: list[str]) -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Nianlun needs Python 3.11 or later. 年轮需要 Python 3.11 或更新的版本。")
    if arguments[:1] == ["test"]:
        install(tests=True)
        install_programs()
        os.chdir(HERE)
        os.environ["PYTHONWARNDEFAULTENCODING"] = "1"
        run(PYTHON, "-m", "pytest", "-q", "-n", "auto", *arguments[1:])
    else:
        install(tests=False)
        named = arguments and (not arguments[0].startswith("-") or arguments[0] in {"--help", "--version"})
        run(PYTHON, "-m", "nianlun", *([] if named else ["setup"]), *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)

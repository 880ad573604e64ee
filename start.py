"""Set Nianlun up from this folder, with nothing but Python.

python start.py            install, then run `nianlun setup`
python start.py COMMAND    run any nianlun command, such as `panel`
python start.py test       install the test tools too, then run the tests
"""

# An old Python must get as far as being told that it is too old.
from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# The tests drive these for real, and skip what needs one that is absent.
PROGRAMS = ("chromium", "git", "syncthing")
TYPED = "py start.py" if os.name == "nt" else "python3 start.py"
HOW_TO_TYPE = f"""
Wherever you read `nianlun`, type `{TYPED}` in this folder, as in: {TYPED} panel
提示里的 `nianlun` 命令，请在本文件夹里改输 `{TYPED}`，例如：{TYPED} panel"""
NO_ENVIRONMENT = f"""Cannot make {ENVIRONMENT}. Move this folder to where you can write; on Debian and Ubuntu, \
install python3-venv.
无法创建 {ENVIRONMENT}。请把本文件夹移到可写的位置；Debian 和 Ubuntu 还需要安装 python3-venv。"""
NO_PACKAGES = """The packages could not be installed. Check the network and the disk, and run this again. \
If PyPI is out of reach, first set the environment variable PIP_INDEX_URL to a mirror.
依赖没有装好。请检查网络和磁盘空间后再运行一次。如果连不上 PyPI，请先把环境变量 PIP_INDEX_URL 设为镜像地址。"""


def run(*command: object, failure: str = "") -> None:
    status = subprocess.call([str(word) for word in command])
    if status:
        sys.exit(failure or status)


def install(*, tests: bool) -> None:
    """The versions come from the lock file. pip fetches them, so that the user's mirror is honoured."""
    wanted = hashlib.sha256(os.fsencode(HERE) + (HERE / "uv.lock").read_bytes()).hexdigest()
    done = ENVIRONMENT / ("installed-tests" if tests else "installed")
    if done.exists() and done.read_text(encoding="utf-8") == wanted:
        return
    print("Installing into .venv; this takes a minute or two. 正在安装，需要一两分钟。", flush=True)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError):
        sys.exit(NO_ENVIRONMENT)
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    pinned = ENVIRONMENT / "requirements.txt"
    run(*pip, "uv", failure=NO_PACKAGES)
    export = ("export", "--quiet", "--frozen", "--no-emit-project", "--project", HERE, "--output-file", pinned)
    run(PYTHON, "-m", "uv", *export, *([] if tests else ["--no-dev"]))
    run(*pip, "--requirement", pinned, failure=NO_PACKAGES)
    run(*pip, "--no-deps", "--editable", HERE, failure=NO_PACKAGES)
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


def command_in(arguments: list[str]) -> str:
    """Empty if there are only options, which are then set-up's."""
    first = arguments[0] if arguments else ""
    if first.startswith(("--vault", "--json")):
        return command_in(arguments[2 if first == "--vault" else 1 :])
    return first if not first.startswith("-") or first in {"-h", "--help", "--version"} else ""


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
        command = command_in(arguments)
        # Ctrl+C is the command's to answer: it skips a download, and closes the panel.
        signal.signal(signal.SIGINT, lambda *_: None)
        run(PYTHON, "-m", "nianlun", *([] if command else ["setup"]), *arguments)
        if command in {"", "setup"}:
            print(HOW_TO_TYPE, file=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)

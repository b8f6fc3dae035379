"""Install Chromium for the browser tests, unless there is one on PATH."""

import os
import shutil
import subprocess
import sys


def chromium_on_path() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def install_from_debian() -> bool:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return False
    subprocess.run(["apt-get", "update", "-qq"], check=False)
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], env=quiet, check=False).returncode == 0


if __name__ == "__main__" and not chromium_on_path() and not install_from_debian():
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)

"""Whether this server needs a login, and with what password."""

import hashlib
import os
import re
import secrets
import sys
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from dmmd_dash.atomic import atomic_write
from dmmd_dash.errors import InputError


@dataclass(frozen=True)
class Policy:
    password: str | None
    """None only where nobody but the user of this machine can reach us."""
    public_url: str | None
    cookie_key: bytes
    import_roots: tuple[Path, ...]
    """The folders on this machine that the owner may import from."""
    proxies: int
    """How many proxies stand before us, whose word on the client's address is taken."""

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url or "").path

    @property
    def origin(self) -> str | None:
        return self.public_url and self.public_url.removesuffix(self.prefix)

    @staticmethod
    def from_environment(folder: Path, host: str | None) -> "Policy":
        password = os.environ.get("DMMD_PASSWORD") or None
        public_url = os.environ.get("DMMD_PUBLIC_URL", "").rstrip("/") or None
        if not (proxies := os.environ.get("DMMD_PROXIES") or "0").isdecimal():
            raise InputError(f"DMMD_PROXIES must be a number, not {proxies!r}.")
        if public_url and not re.fullmatch(r"https?://[^/?#@\s]+(/[\w.~-]+)*", public_url, re.ASCII):
            raise InputError(f"DMMD_PUBLIC_URL must look like https://dmmd.example.org, not {public_url!r}.")
        if password is None and (public_url or not is_loopback(host)):
            password = _kept_secret(folder / "password", 12)
            print(f"Log in with the password {password}  (set DMMD_PASSWORD to choose one)", file=sys.stderr)
        # With the password in the key, changing it logs everyone out.
        key = hashlib.sha256(f"{_kept_secret(folder / 'cookie-key', 32)}{password}".encode()).digest()
        roots = filter(None, os.environ.get("DMMD_IMPORT_ROOTS", "").split(os.pathsep))
        return Policy(
            password, public_url, key, tuple(Path(root).expanduser().resolve() for root in roots), int(proxies)
        )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _kept_secret(path: Path, size: int) -> str:
    """Made once, so that restarts and all the processes of a WSGI server agree."""
    with FileLock(path.with_name("secrets.lock")):
        if not path.exists():
            with atomic_write(path) as file:
                file.write(secrets.token_urlsafe(size).encode())
        return path.read_text().strip()

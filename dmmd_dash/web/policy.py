"""Whether this server needs a login, and with what password."""

import hashlib
import secrets
import sys
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from dmmd_dash import config
from dmmd_dash.atomic import atomic_write


@dataclass(frozen=True)
class Policy:
    password: str | None
    """None only where nobody but the user of this machine can reach us."""
    public_url: str | None
    cookie_key: bytes
    import_roots: tuple[str, ...]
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
        password, public_url = config.password() or None, config.public_url() or None
        if password is None and (public_url or not is_loopback(host)):
            password = _kept_secret(folder / "password", 12)
            print(f"Log in with the password {password}  (set DMMD_PASSWORD to choose one)", file=sys.stderr)
        # With the password in the key, changing it logs everyone out.
        key = hashlib.sha256(f"{_kept_secret(folder / 'cookie-key', 32)}{password}".encode()).digest()
        return Policy(password, public_url, key, config.import_roots(), config.proxies())


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _kept_secret(path: Path, size: int) -> str:
    """Read a secret from the data folder, making it once, so that restarts and all processes agree."""
    with FileLock(path.with_name("secrets.lock")):
        if not path.exists():
            with atomic_write(path) as file:
                file.write(secrets.token_urlsafe(size).encode())
        return path.read_text().strip()

"""Drawn views, kept on disk as JSON."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from cachelib.serializers import JSONSerializer
from flask import Flask
from flask_caching import Cache

from dmmd_dash import config
from dmmd_dash.render.presenter import Block
from dmmd_dash.version import VERSION

_cache = Cache()


def start_cache(server: Flask, folder: Path) -> None:
    settings = {"CACHE_DIR": str(folder), "CACHE_SERIALIZER": JSONSerializer, "CACHE_DEFAULT_TIMEOUT": 86_400}
    _cache.init_app(server, {"CACHE_TYPE": "FileSystemCache", "CACHE_THRESHOLD": config.CACHED_VIEWS, **settings})
    with server.app_context():
        forget_views()  # Other code may have drawn them.


def forget_views() -> None:
    _cache.clear()


def cached(key: object, draw: Callable[[], list[Block]]) -> list[Block]:
    """Return a drawing from the cache, or draw it. `key` is any JSON value that names all it depends on."""
    name = hashlib.sha256(json.dumps([VERSION, key], sort_keys=True).encode()).hexdigest()
    blocks: list[Block] | None = _cache.get(name)
    if blocks is None:
        _cache.set(name, blocks := draw())
    return blocks

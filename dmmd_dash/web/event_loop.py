"""Runs Waitress's connections. Its own loop asks every one at every turn, which 600 idle ones make the main cost."""

import selectors
import time
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel

_SWEEP_SECONDS = 1


def run_forever(channels: dict[int, Any]) -> None:
    """Take the `map` of a server. A connection that only waits for a request is left alone until one comes."""
    selector, known, awake, swept = selectors.DefaultSelector(), dict[int, Any](), set[int](), 0.0
    watched: dict[int, int] = {}

    def watch(descriptor: int, events: int) -> None:
        if (before := watched.get(descriptor, 0)) != events:
            if before:
                selector.unregister(descriptor)
            if events:
                selector.register(descriptor, events)
            watched[descriptor] = events

    while channels:
        # The number of a closed connection may already be that of a new one.
        for descriptor in [own for own in awake if own in known and channels.get(own) is not known[own]]:
            watch(descriptor, 0)
            del known[descriptor]
        if time.monotonic() > swept + _SWEEP_SECONDS:  # Waitress marks those that have timed out, and tells no one.
            awake, swept = set(channels), time.monotonic()
        asked, awake = (awake & channels.keys()) | (channels.keys() - known.keys()), set()
        for descriptor in asked:
            channel = known[descriptor] = channels[descriptor]
            events = selectors.EVENT_READ * bool(channel.readable())
            events |= selectors.EVENT_WRITE * bool(channel.writable() and not channel.accepting)
            watch(descriptor, events)
            if events != selectors.EVENT_READ or not isinstance(channel, HTTPChannel):
                awake.add(descriptor)
        for key, events in selector.select(_SWEEP_SECONDS):
            awake.add(key.fd)
            for event, handle in ((selectors.EVENT_READ, wasyncore.read), (selectors.EVENT_WRITE, wasyncore.write)):
                if events & event and channels.get(key.fd) is known[key.fd]:
                    handle(known[key.fd])

"""One alert for each alarm, through Apprise. Where they go is a secret, so no message or log line names it."""

import logging
import re
import time
from typing import TYPE_CHECKING

from dmmd_dash import config
from dmmd_dash.errors import InputError
from dmmd_dash.locations import PORT
from dmmd_dash.store import Store
from dmmd_dash.store.batches import Batch
from dmmd_dash.store.monitors import Monitor

if TYPE_CHECKING:
    from apprise import Apprise

log = logging.getLogger(__name__)

_FIRST_WAIT, _TIMEOUT, _PAUSES = 10, 25, (1, 3)
"""Seconds."""
_SENTENCES = 3


class AlertService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def send_due(self) -> None:
        """Try again those whose time has come. The worker keeps calling this."""
        now = self._store.catalogue.now()
        for batch in self._store.batches.unsent():
            if batch.alert_attempts < config.ALERT_ATTEMPTS and batch.alert_due <= now:
                self._attempt(batch)

    def send_all(self, monitor: Monitor) -> list[Batch]:
        """Try a monitor's unsent alerts now, the oldest first. Returns those that are left."""
        for batch in self._store.batches.unsent(monitor.id):
            if not self._attempt(batch):
                break
        return self._store.batches.unsent(monitor.id)

    def send_insistently(self, monitor: Monitor) -> None:
        """Try a few times, since there may be no worker to go on."""
        for pause in _PAUSES:
            if not self.send_all(monitor):
                return
            time.sleep(pause)
        self.send_all(monitor)

    def _attempt(self, batch: Batch) -> bool:
        store = self._store
        with store.monitors.sending(batch.monitor_id):
            monitor, now = (
                store.monitors.find(batch.monitor_id),
                store.batches.find(batch.monitor_id, number=batch.number),
            )
            if not (monitor and monitor.notify and now and now.alert == "due"):
                return True
            store.batches.count_alert(
                now, store.catalogue.now() + _FIRST_WAIT * 2 ** min(now.alert_attempts, config.ALERT_ATTEMPTS)
            )
            title, body = _message(monitor, batch)
            if is_sent := bool(_notifier(monitor.notify).notify(body, title, "warning", "text", timeout=_TIMEOUT)):
                store.batches.alert_sent(batch)
            else:
                log.info("The alert of batch %d of monitor %s was not delivered", batch.number, monitor.id)
            return is_sent


def checked_destination(url: str | None) -> str | None:
    """Return a URL that alerts can go to, or None for none."""
    if url and not len(_notifier(url)):
        raise InputError(
            "Alerts cannot be sent to that URL. Give a webhook’s https:// address, or one that Apprise knows, "
            "such as slack://… or mailtos://…."
        )
    return url or None


def _notifier(url: str) -> "Apprise":
    from apprise import Apprise  # Slow to import.

    logging.getLogger("apprise").disabled = True  # Its lines may quote the URL.
    notifier = Apprise()
    if not notifier.add(url):
        # To Apprise, a plain webhook is json://, and a parameter is passed on if it has a minus before it.
        address, _, query = re.sub("^http", "json", url).partition("?")
        passed_on = "".join(f"&-{own}" for own in query.split("&") if own)
        notifier.add(f"{address}?rto={_TIMEOUT - 5}{passed_on}")  # By itself, it would wait 4 s for the answer.
    return notifier


def _message(monitor: Monitor, batch: Batch) -> tuple[str, str]:
    told, site = batch.verdict.alarming, config.public_url() or f"http://127.0.0.1:{PORT}"
    more = [f"And {len(told) - _SENTENCES} more."] if len(told) > _SENTENCES else []
    lines = [*(sighting.text for sighting in told[:_SENTENCES]), *more, f"{site}/m/{monitor.id}?batch={batch.number}"]
    return f"{monitor.name}: {'slow drift up to' if batch.verdict.is_slow else 'alarm in'} {batch.name}", "\n".join(
        lines
    )

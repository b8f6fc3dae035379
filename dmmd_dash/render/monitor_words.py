"""What a monitor says, the same in the terminal and on its page."""

from dmmd_dash.analysis.monitoring.records import Sighting, Verdict
from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.phrases import counted, percent

_MOSTLY = 0.95
_EXCUSES = {"accepted": "accepted as the new normal", "small": "too small to raise an alarm"}


def verdict_word(verdict: Verdict) -> str:
    if verdict.alarm:
        return "slow drift" if verdict.is_slow else "alarm"
    return "known change" if verdict.sightings else "quiet"


def headline(name: str, verdict: Verdict) -> str:
    if verdict.is_slow:
        return f"Slow drift from {verdict.pooled[0]} to {name}"
    return f"Alarm in {name}" if verdict.alarm else f"No alarm in {name}"


def explanation(verdict: Verdict) -> str:
    """Say what a verdict rests on; and if it is quiet, how far that goes."""
    size = counted(verdict.size, verdict.noun)
    if verdict.distinct < _MOSTLY * verdict.size:
        size += f" ({verdict.distinct:,} without near-copies)"
    if verdict.is_slow:
        return f"No batch alone raised an alarm, but the last {len(verdict.pooled)} together differ from the reference."
    if verdict.alarm:
        return f"Its {size} differ from the reference."
    found = (
        "differ from the reference only in ways that are accepted or small"
        if verdict.sightings
        else "show no difference from the reference"
    )
    if verdict.least_group is None:
        return f"Its {size} {found}."
    if not verdict.least_group:
        return f"Its {size} {found}. With so few, even a large change could have been missed."
    least = f"{verdict.least_group:,} ({percent(min(verdict.least_group / verdict.distinct, 1))})"
    missed = f"A group of fewer than about {least} could have been missed, or a larger one much like the rest."
    return f"Its {size} {found}. {missed}"


def excuse(sighting: Sighting) -> str:
    return _EXCUSES[sighting.excuse] if sighting.excuse else ""


def promise(rules: Rules) -> str:
    least = f" Changes in less than {100 * rules.min_share:g}% of a batch raise none." if rules.min_share else ""
    batches = counted(rules.horizon, "batch", "batches")
    return (
        f"If nothing changes, the chance of any alarm in {batches} is at most {100 * rules.settings.alpha:g}%.{least}"
    )

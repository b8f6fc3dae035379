"""Checks that a pipeline can fail on. None passes where there was too little data to test."""

from collections.abc import Sequence

from dmmd_dash.analysis.findings.finding import KINDS, OF_CONTENT
from dmmd_dash.analysis.result import Result
from dmmd_dash.errors import InputError

CHECKS = (*KINDS, "drift", "skipped")


def parse_checks(given: str | Sequence[str]) -> list[str]:
    """Read checks from a list, or from text with commas between them."""
    checks = [check.strip() for text in ([given] if isinstance(given, str) else given) for check in text.split(",")]
    if unknown := [check for check in checks if check not in CHECKS]:
        raise InputError(f"There is no check “{unknown[0]}” to fail on. Choose among: {', '.join(CHECKS)}.")
    return list(dict.fromkeys(checks))


def failed_checks(result: Result, checks: Sequence[str], min_effect: float = 0) -> list[str]:
    """Return those of the checks that fail. If none does, raise `InputError` unless all could be made."""
    kinds = {finding.kind for finding in result.findings}
    # Where no two datasets differ, pooled ones still may, and then any pair's distance measures it.
    differing = [pair for pair in result.pairs if pair.differs] or (result.pairs if kinds & {*OF_CONTENT} else [])
    drifted = any(max(pair.mmd2, 0) >= min_effect for pair in differing)
    outcomes = {"drift": drifted, "skipped": any(dataset.skipped for dataset in result.datasets)}
    failed = [check for check in checks if outcomes.get(check, check in kinds)]
    if not failed and set(checks) - {"skipped"}:
        _check_was_tested(result, checks)
    return failed


def _check_was_tested(result: Result, checks: Sequence[str]) -> None:
    if not result.pairs:
        raise InputError("Drift can only be told between two or more datasets.")
    if result.settings.test != "scan" and (unsought := [check for check in checks if check in {*KINDS} - {"overall"}]):
        raise InputError(
            f"This comparison keeps the quick test, which makes no findings of the kind “{unsought[0]}”. "
            "Start a new one, or fail on drift."
        )
    for pair in result.pairs:
        if pair.problem == "too little data":
            raise InputError(
                f"There is too little data to tell whether “{pair.a}” and “{pair.b}” differ. Each needs at least "
                f"{pair.needed} distinct items (or groups) that the other lacks."
            )

"""Checks that a pipeline can fail on. None passes where there was too little data to test."""

from collections.abc import Sequence

from dmmd_dash.analysis.findings.finding import KINDS
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.analysis.verdicts import LEAST_UNITS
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
    is_stuck = any(finding.is_repeat for finding in result.findings)  # Neither the tests nor MMD² see its size.
    drifted = is_stuck or any(max(pair.mmd2, 0) >= min_effect for pair in _differing(result))
    outcomes = {"drift": drifted, "skipped": any(dataset.skipped for dataset in result.datasets)}
    failed = [check for check in checks if outcomes.get(check, check in kinds)]
    if not failed:
        _check_was_audited(result, checks)
        alone = {"quality"} if "shortcut" in result.audited and not result.pairs else set()
        if tested := [check for check in checks if check not in {"skipped", "leak", "conflict", *alone}]:
            _check_was_tested(result, tested)
    return failed


def _differing(result: Result) -> list[Pair]:
    if result.settings.within:
        return [pair for pair in result.pairs if pair.within and pair.within.differs]
    # Where no two datasets differ, pooled ones or single classes still may, and then any pair's distance measures it.
    is_found = any(finding.is_drift for finding in result.findings)
    return [pair for pair in result.pairs if pair.differs] or (result.pairs if is_found else [])


def _check_was_audited(result: Result, checks: Sequence[str]) -> None:
    if "leak" in checks and not result.pairs:
        raise InputError("Leaks can only be told between two or more datasets. One alone can fail on conflict.")
    unsought = {"leak", "conflict"}.intersection(checks) - ({"leak"} if result.generators else set())
    if unsought and "leak" not in result.audited:
        raise InputError(
            "This comparison was made before leaks and conflicts were looked for. Start a new one."
            if result.has_images
            else "Leaks and conflicts are looked for in images, and these datasets hold none."
        )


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
        if result.settings.within and pair.within and not pair.within.tested:
            raise InputError(
                f"“{pair.a}” and “{pair.b}” cannot be compared within {pair.within.column}: "
                f"no value of it has {LEAST_UNITS} distinct items in both."
            )

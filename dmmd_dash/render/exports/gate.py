"""What a gate says: a line for each check. A pass ends by saying how far it goes."""

from collections import Counter
from collections.abc import Sequence

from dmmd_dash.analysis.result import Result
from dmmd_dash.phrases import counted, listed


def outcomes(result: Result, checks: Sequence[str], failed: Sequence[str], min_effect: float) -> list[str]:
    lines = [_outcome(result, check, check in failed, min_effect) for check in checks]
    if lines and not failed:
        lines[-1] += f" {_scope(result, checks)}"
    return lines


def _outcome(result: Result, check: str, failed: bool, min_effect: float) -> str:
    outcome = "failed: a" if failed else "passed: no"
    if check == "drift":
        least = f" with an MMD² of {min_effect:g} or more" if min_effect else ""
        apart = f" apart from {result.settings.within}" if result.settings.within else ""
        return f"Drift check {outcome} difference was found{least}{apart}."
    if check == "conflict" and check not in result.audited:
        hint = " If these datasets are classes, give --group-by none." * (len(result.datasets) > 2)
        return "The check “conflict” passed, but only because there are no labels." + hint
    if failed and check != "skipped":
        numbers = [finding.id for finding in result.findings if finding.kind == check]
        return f"The check “{check}” failed: a finding is of that kind (no. {listed(numbers)})."
    return f"The check “{check}” {outcome} {'file was skipped' if check == 'skipped' else 'finding is of that kind'}."


def _scope(result: Result, checks: Sequence[str]) -> str:
    size = counted(sum(dataset.size for dataset in result.datasets), result.noun)
    said = f"Checked {size} in {listed(result.names)} for {listed(checks, len(checks))} only."
    if not (kinds := Counter(finding.kind for finding in result.findings)):
        return said
    found = listed([f"{count} “{kind}”" for kind, count in kinds.items()], len(kinds))
    return f"{said} Found but not gated on: {found} finding{'s' * (kinds.total() > 1)}; see above."

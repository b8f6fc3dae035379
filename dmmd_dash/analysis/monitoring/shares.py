"""How much of a batch has changed, which `min_share` is held against."""

from collections.abc import Sequence

import numpy as np

from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.pipeline import Analysis
from dmmd_dash.analysis.result import Result


def changed_share(findings: Sequence[Finding], analysis: Analysis) -> float:
    """Return the share of a batch that some findings are about, less the reference's. Each item counts once."""
    items, result = analysis.items, analysis.result
    shares = [_share(finding, result) for finding in findings]
    for side in result.names:
        inside = np.zeros(len(items), bool)
        for finding in (own for own in findings if own.more_in == side):
            inside[items.members[result.findings.index(finding)]] = True
        shares.append(abs(inside[items.span(1)].mean() - inside[items.span(0)].mean()))
    return max(shares)


def _share(finding: Finding, result: Result) -> float:
    """A broad change counts as the share that would make its distance, were it replaced by look-alikes of one item."""
    if finding.kind == "overall":
        return float((max(result.pairs[0].mmd2, 0) / max(result.datasets[0].spread, 1e-9)) ** 0.5)
    sizes = {own.name: own.size for own in result.datasets} if finding.within else finding.out_of
    usual, now = (finding.counts[name] / max(sizes[name], 1) for name in result.names)
    return abs(now - usual)

"""`dmmd.fair_representation`. To add a method, write its module and name it in `METHODS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.fairness import audit
from dmmd_dash.stats.fairness.adversarial import CFAIR, LAFTR
from dmmd_dash.stats.fairness.by_power import HSIC, MMD_B_FAIR
from dmmd_dash.stats.fairness.ffvae import FFVAE
from dmmd_dash.stats.fairness.problem import FairnessProblem, Groups
from dmmd_dash.stats.fairness.variables import association, coded
from dmmd_dash.stats.learning.network import DIVERGED, Network, balancing
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, Indices, as_array, check_whole_number, checked_rows, sample, slices

METHODS = {"mmd-b-fair": MMD_B_FAIR, "hsic": HSIC, "laftr": LAFTR, "cfair": CFAIR, "ffvae": FFVAE}
CRITERIA = ("parity", "equalised-odds")

_DIMENSIONS, _STRONG = 128, 0.4
MOST_ROWS = 30_000
"""To train on, and as many to audit on."""


@dataclass(frozen=True)
class DetectionPower:
    """How often a test finds a variable in 128 held-out rows. Chance alone gives 0.05."""

    name: str
    before: float
    after: float
    fine_tuned: float | None = None
    """After training a network to recover it. This and the gaps are for sensitive attributes."""
    parity_gap: float | None = None
    odds_gap: float | None = None


@dataclass(frozen=True, kw_only=True)
class FairRepresentation:
    """Features that make sensitive attributes harder to find. They are never proof that one is gone."""

    method: str
    weight: float
    accuracy: float
    """Of `predict` on held-out rows, with every class counting alike."""
    target: DetectionPower
    sensitive: list[DetectionPower]
    warnings: list[str]
    classes: list[object] = field(repr=False)
    frame: InputScaler = field(repr=False)
    encoder: Network = field(repr=False)
    head: Network = field(repr=False)

    def transform(self, X: ArrayLike) -> Array:
        rows = checked_rows(X, "X")
        if rows.shape[1] != len(self.frame.centre):
            raise InputError(
                f"The rows have {rows.shape[1]} features, but those in training had {len(self.frame.centre)}."
            )
        return np.vstack([self.encoder(self.frame(rows[part])) for part in slices(len(rows), 4096)])

    def predict(self, X: ArrayLike) -> Array:
        """The target, by a linear classifier on the features."""
        mixed = len(set(map(type, self.classes))) > 1
        return np.array(self.classes, object if mixed else None)[self.head(self.transform(X)).argmax(axis=1)]


def fair_representation(
    X: ArrayLike,
    *,
    target: ArrayLike,
    sensitive: ArrayLike | Mapping[str, ArrayLike],
    method: str = "mmd-b-fair",
    criterion: str = "parity",
    weight: float | None = None,
    seed: int = 0,
) -> FairRepresentation:
    """Learn features of the (n, d) rows of X in which a test finds the target, but hardly the sensitive attributes.

    target: a value per row.
    sensitive: a value per row; or several attributes, as an (n, k) array or by name.
    method: "mmd-b-fair", "hsic", "laftr", "cfair" or "ffvae".
    criterion: "parity", or "equalised-odds" to hide the attributes only within each class of the target.
    weight: how much fairness counts against the target.
    """
    check_whole_number("seed", seed, 0)
    rows = checked_rows(X, "X")
    if not isinstance(sensitive, Mapping):
        columns = as_array(sensitive, "sensitive")
        named = {"the sensitive attribute": columns}
        if columns.ndim == 2:
            names = getattr(sensitive, "columns", [f"attribute {i + 1}" for i in range(columns.shape[1])])
            named = dict(zip(map(str, names), columns.T, strict=True))
        sensitive = named
    order = np.random.default_rng(seed).permutation(len(rows))
    held_out, training = np.split(order, [len(rows) // 4])
    return FairnessExperiment(rows, ("the target", target), sensitive, training, held_out).learn(
        method, criterion, weight, seed
    )


class FairnessExperiment:
    """The rows and their variables, made ready once for any number of methods and weights."""

    def __init__(
        self,
        rows: Array,
        target: tuple[str, ArrayLike],
        sensitive: Mapping[str, ArrayLike],
        training: Indices,
        held_out: Indices,
    ) -> None:
        if not sensitive:
            raise InputError("Choose at least one sensitive attribute.")
        self._names = [target[0], *sensitive]
        variables = [coded(values, len(rows), name) for name, values in (target, *sensitive.items())]
        self._classes, codes = variables[0][1], [each for each, _ in variables]
        usable = np.min(codes, axis=0) >= 0
        self._warnings = [
            f"{target[0]} and {name} are strongly related (Cramér’s V = {strength:.2f}). Features cannot keep the one "
            "and hide the other, so expect to lose accuracy, or to fail."
            for name, values in zip(sensitive, codes[1:], strict=True)
            if (strength := association(codes[0][usable], values[usable])) >= _STRONG
        ]
        parts = [np.sort(each[usable[each]][:MOST_ROWS]) for each in (training, held_out)]
        self._seen, self._unseen = ([each[part] for each in codes] for part in parts)
        for name, *halves in zip(self._names, self._seen, self._unseen, strict=True):
            if not all(map(Groups, halves)):
                raise InputError(
                    f"There are too few rows to both train and audit: {name} needs more of its rarer values."
                )
        rng = np.random.default_rng(0)
        self._frame = _standardising(rows, parts[0], rng)
        self._rows, self._unseen_rows = (self._frame(rows[part]) for part in parts)
        self._before = [audit.power(self._unseen_rows, Groups(each), rng) for each in self._unseen]

    def learn(
        self, method: str, criterion: str, weight: float | None, seed: int, progress: Progress = silent
    ) -> FairRepresentation:
        for name, value, known in (("method", method, METHODS), ("criterion", criterion, CRITERIA)):
            if value not in known:
                raise InputError(f"There is no {name} {value!r}. Choose one of: {', '.join(known)}.")
        weight = METHODS[method].weight if weight is None else weight
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f"weight must be a number from 0 up, not {weight!r}.")
        rng = np.random.default_rng(seed)
        task = FairnessProblem(
            self._rows, self._seen[0], self._seen[1:], float(weight), criterion != "parity", rng, progress
        )
        with single_threaded_blas(), np.errstate(all="ignore"):
            encoder, head = METHODS[method].train(task)
            if not np.isfinite(encoder(self._rows)).all():
                raise InputError(DIVERGED)
            return self._audited(method, task, encoder, head)

    def _audited(self, method: str, task: FairnessProblem, encoder: Network, head: Network) -> FairRepresentation:
        rng, truth = task.rng, self._unseen[0]
        features, spread = encoder(self._unseen_rows), audit.whitened(encoder, self._rows)
        predicted = head(features).argmax(axis=1)
        findings: list[DetectionPower] = []
        for name, before, seen, unseen in zip(self._names, self._before, self._seen, self._unseen, strict=True):
            finding = DetectionPower(name, before, audit.power(features, Groups(unseen), rng))
            if findings:
                auditor = audit.fine_tuned(spread(self._rows), Groups(seen), rng)
                recovered = audit.power(auditor(spread(self._unseen_rows)), Groups(unseen), rng, scale=1)
                finding = DetectionPower(name, before, finding.after, recovered, *audit.gaps(predicted, truth, unseen))
            findings.append(finding)
        accuracy = float(balancing(truth) @ (predicted == truth))
        useless = f"These features hardly predict {self._names[0]}, so that they hide something says little."
        return FairRepresentation(
            method=method,
            weight=task.weight,
            accuracy=accuracy,
            target=findings[0],
            sensitive=findings[1:],
            warnings=self._warnings + [useless] * (accuracy < 1 / len(np.unique(truth)) + 0.05),
            classes=self._classes,
            frame=self._frame,
            encoder=encoder,
            head=head,
        )


def _standardising(rows: Array, training: Indices, rng: np.random.Generator) -> InputScaler:
    """Every column counts alike, or one in large units would drown the rest."""
    deviations = rows[training].std(axis=0, dtype=float)
    deviations[deviations == 0] = np.inf
    frame = InputScaler.of(rows[training[sample(len(training), 4_000, rng)]] / deviations, _DIMENSIONS)
    return InputScaler(frame.centre * np.nan_to_num(deviations, posinf=0), frame.axes / deviations[:, None])

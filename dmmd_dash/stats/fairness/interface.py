"""The public `dmmd.fair_representation` and its result. To add a method, write its module and name it in `METHODS`."""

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
from dmmd_dash.stats.learning.network import DIVERGED, Network, balanced_weights
from dmmd_dash.stats.learning.scaler import InputScaler
from dmmd_dash.stats.parallel import single_threaded_blas
from dmmd_dash.stats.rows import Array, Indices, as_array, check_whole_number, checked_rows, sample, slices

METHODS = {"mmd-b-fair": MMD_B_FAIR, "hsic": HSIC, "laftr": LAFTR, "cfair": CFAIR, "ffvae": FFVAE}
CRITERIA = ("parity", "equalised-odds")

_DIMENSIONS, _STRONG_ASSOCIATION = 128, 0.4
MOST_ROWS = 30_000
"""The most rows to train on, and the most to audit on."""


@dataclass(frozen=True)
class DetectionPower:
    """How often a test finds a variable in 128 held-out rows. Chance alone gives 0.05.

    Attributes
    ----------
    name : str
        The target or sensitive attribute.
    before, after : float
        The test's power on the input rows, and on the learned features.
    fine_tuned : float or None
        Its power after training a network to recover the attribute. This and the gaps are None for the target.
    parity_gap : float or None
        The largest difference between two of the attribute's groups in how often a class is predicted.
    odds_gap : float or None
        The largest such difference within one true class.
    """

    name: str
    before: float
    after: float
    fine_tuned: float | None = None
    parity_gap: float | None = None
    odds_gap: float | None = None


@dataclass(frozen=True, kw_only=True)
class FairRepresentation:
    """The result of `fair_representation`: a trained encoder, and its audit on held-out rows.

    Its features make sensitive attributes harder to find. They are never proof that one is gone.

    Attributes
    ----------
    method : str
        The method that trained it.
    weight : float
        The fairness weight that was used.
    accuracy : float
        The balanced accuracy of `predict` on held-out rows: every class counts alike.
    target : DetectionPower
        How often a test finds the target, before and after.
    sensitive : list of DetectionPower
        The same for each sensitive attribute, in the order given.
    warnings : list of str
        Sentences, such as that the target and an attribute are strongly related.
    classes : list
        The values that `predict` can return.
    frame, encoder, head
        The input scaler, the network that gives the features, and the linear classifier on them.

    See Also
    --------
    fair_representation : Trains one, and has an example.
    """

    method: str
    weight: float
    accuracy: float
    target: DetectionPower
    sensitive: list[DetectionPower]
    warnings: list[str]
    classes: list[object] = field(repr=False)
    frame: InputScaler = field(repr=False)
    encoder: Network = field(repr=False)
    head: Network = field(repr=False)

    def transform(self, X: ArrayLike) -> Array:
        """Map rows to their fair features.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Rows with the same columns as in training.

        Returns
        -------
        ndarray of shape (n, n_features)
            In float32. There are 60 features for "laftr" and "cfair", and otherwise 16.

        Raises
        ------
        InputError
            If `X` is empty, not finite or of another width.
        """
        rows = checked_rows(X, "X")
        if rows.shape[1] != len(self.frame.centre):
            raise InputError(
                f"The rows have {rows.shape[1]} features, but those in training had {len(self.frame.centre)}."
            )
        return np.vstack([self.encoder(self.frame(rows[part])) for part in slices(len(rows), 4096)])

    def predict(self, X: ArrayLike) -> Array:
        """Predict the target by a linear classifier on the fair features.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Rows with the same columns as in training.

        Returns
        -------
        ndarray of shape (n,)
            One of `classes` for each row.
        """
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
    """Learn features of the rows in which a test finds the target, but hardly the sensitive attributes.

    A quarter of the rows is held out to audit the result.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The rows.
    target : array-like of shape (n,)
        What the features should keep. Over 20 distinct numbers become five bands, and values with fewer than 15 rows
        one group, left out if still too small.
    sensitive : array-like of shape (n,) or (n, k), or mapping of str to array-like of shape (n,)
        What they should hide: one attribute, or several as columns or by name. Values are grouped as for `target`.
    method : {"mmd-b-fair", "hsic", "laftr", "cfair", "ffvae"}, default "mmd-b-fair"
        The first two train against a kernel test; the others are baselines.
    criterion : {"parity", "equalised-odds"}, default "parity"
        "equalised-odds" hides the attributes only within each class of the target. CFAIR always aims at that, and
        FFVAE at parity.
    weight : float, optional
        How much fairness counts against the target. By default 0.2, 0.2, 3, 3 and 5, in the order of the methods.
    seed : int, default 0
        Seeds the split, the training and the audit.

    Returns
    -------
    FairRepresentation
        The encoder, with `transform` and `predict`, and its audit.

    Raises
    ------
    InputError
        If an array or option is invalid, a variable is constant, has missing values or has too few rows per value, or
        training diverges.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(120, 3))
    >>> label, group = np.arange(120) % 2, np.arange(120) // 60
    >>> rows[:, 0] += 10 * label
    >>> fair = fair_representation(rows, target=label, sensitive={"group": group}, method="cfair")
    >>> fair.transform(rows).shape, fair.predict(rows).shape
    ((120, 60), (120,))
    >>> fair.accuracy > 0.7, fair.sensitive[0].name
    (True, 'group')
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
    """Rows and their variables, prepared once for training with any number of methods and weights."""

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
        self._classes, codes = variables[0][1], [variable_codes for variable_codes, _ in variables]
        usable = np.min(codes, axis=0) >= 0
        self._warnings = [
            f"{target[0]} and {name} are strongly related (Cramér’s V = {strength:.2f}). Features cannot keep the one "
            "and hide the other, so expect to lose accuracy, or to fail."
            for name, values in zip(sensitive, codes[1:], strict=True)
            if (strength := association(codes[0][usable], values[usable])) >= _STRONG_ASSOCIATION
        ]
        parts = [np.sort(indices[usable[indices]][:MOST_ROWS]) for indices in (training, held_out)]
        self._training_codes, self._held_out_codes = (
            [variable_codes[part] for variable_codes in codes] for part in parts
        )
        for name, *halves in zip(self._names, self._training_codes, self._held_out_codes, strict=True):
            if not all(map(Groups, halves)):
                raise InputError(
                    f"There are too few rows to both train and audit: {name} needs more of its rarer values."
                )
        rng = np.random.default_rng(0)
        self._scaler = _standard_scaler(rows, parts[0], rng)
        self._rows, self._held_out_rows = (self._scaler(rows[part]) for part in parts)
        self._before = [
            audit.power(self._held_out_rows, Groups(variable_codes), rng) for variable_codes in self._held_out_codes
        ]

    def learn(
        self, method: str, criterion: str, weight: float | None, seed: int, progress: Progress = silent
    ) -> FairRepresentation:
        """Train a fair representation, and audit it on the held-out rows. A `weight` of None is the method's own."""
        for name, value, known in (("method", method, METHODS), ("criterion", criterion, CRITERIA)):
            if value not in known:
                raise InputError(f"There is no {name} {value!r}. Choose one of: {', '.join(known)}.")
        weight = METHODS[method].weight if weight is None else weight
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f"weight must be a number from 0 up, not {weight!r}.")
        rng = np.random.default_rng(seed)
        task = FairnessProblem(
            self._rows,
            self._training_codes[0],
            self._training_codes[1:],
            float(weight),
            criterion != "parity",
            rng,
            progress,
        )
        with single_threaded_blas(), np.errstate(all="ignore"):
            encoder, head = METHODS[method].train(task)
            if not np.isfinite(encoder(self._rows)).all():
                raise InputError(DIVERGED)
            return self._audited(method, task, encoder, head)

    def _audited(self, method: str, task: FairnessProblem, encoder: Network, head: Network) -> FairRepresentation:
        rng, truth = task.rng, self._held_out_codes[0]
        features, whitened_encoder = encoder(self._held_out_rows), audit.whitened(encoder, self._rows)
        predicted = head(features).argmax(axis=1)
        findings: list[DetectionPower] = []
        variables = zip(self._names, self._before, self._training_codes, self._held_out_codes, strict=True)
        for name, before, training, held_out in variables:
            finding = DetectionPower(name, before, audit.power(features, Groups(held_out), rng))
            if findings:
                auditor = audit.fine_tuned(whitened_encoder(self._rows), Groups(training), rng)
                recovered = audit.power(auditor(whitened_encoder(self._held_out_rows)), Groups(held_out), rng, scale=1)
                finding = DetectionPower(
                    name, before, finding.after, recovered, *audit.gaps(predicted, truth, held_out)
                )
            findings.append(finding)
        accuracy = float(balanced_weights(truth) @ (predicted == truth))
        warnings = list(self._warnings)
        if accuracy < 1 / len(np.unique(truth)) + 0.05:
            warnings.append(f"These features hardly predict {self._names[0]}, so that they hide something says little.")
        return FairRepresentation(
            method=method,
            weight=task.weight,
            accuracy=accuracy,
            target=findings[0],
            sensitive=findings[1:],
            warnings=warnings,
            classes=self._classes,
            frame=self._scaler,
            encoder=encoder,
            head=head,
        )


def _standard_scaler(rows: Array, training: Indices, rng: np.random.Generator) -> InputScaler:
    """Fit a scaler that standardises every column first, or one in large units would drown the rest."""
    deviations = rows[training].std(axis=0, dtype=float)
    deviations[deviations == 0] = np.inf
    scaler = InputScaler.of(rows[training[sample(len(training), 4_000, rng)]] / deviations, _DIMENSIONS)
    return InputScaler(scaler.centre * np.nan_to_num(deviations, posinf=0), scaler.axes / deviations[:, None])

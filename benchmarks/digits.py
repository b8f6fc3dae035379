"""The paper's digit study (its section 4.3): do a coreset's few images tell which model generalises?"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

import dmmd_dash as dmmd
from benchmarks.data import usps
from benchmarks.measuring import Figure

# With the published accuracies on A and B, and errors on exemplars leaning to B, leaning to A, and criticisms.
MODELS = {
    "MLP": (MLPClassifier((100,), random_state=0), "0.9998, 0.8531; 2 of 21, 0, 7 of 20"),
    "Random forest": (RandomForestClassifier(100, random_state=0), "1.0, 0.7129; 3 of 21, 0, 6 of 20"),
    "Decision tree": (DecisionTreeClassifier(max_depth=8, random_state=0), "0.9585, 0.5880; 9 of 21, 2, 9 of 20"),
}


def run():
    parts, options = usps()
    pool = options.pop("candidates")
    datasets = {name: parts[name][0] for name in "ab"}
    found = dmmd.compare(datasets, pool=pool, algorithm="dmmd", criticisms=20, **options).to_dict()
    rows = np.array([exemplar["row"] for exemplar in found["exemplars"]])
    a, b = np.array([list(exemplar["weights"].values()) for exemplar in found["exemplars"]]).T
    probes = {"leaning to B": ("candidates", rows[b > 2 * a]), "leaning to A": ("candidates", rows[a > 2 * b])}
    probes |= {
        kind: ("b", [dataset["row"] for dataset in found["datasets"][1][kind]]) for kind in ("criticisms", "outliers")
    }

    yield Figure("DMMD coreset", f"{len(rows)} exemplars", "published: 70")
    for name, (model, published) in MODELS.items():
        model.fit(*parts["a"])
        wrong = {part: model.predict(images) != labels for part, (images, labels) in parts.items()}
        errors = ", ".join(f"{wrong[part][at].sum()} of {len(at)} {probe}" for probe, (part, at) in probes.items())
        accuracy = f"accuracy {1 - wrong['a'].mean():.4f} on A, {1 - wrong['b'].mean():.4f} on B"
        yield Figure(name, f"{accuracy}; wrong: {errors}", f"published: {published}")

"""How many exemplars each algorithm needs for the same ε²."""

import dmmd_dash as dmmd
from benchmarks.data import usps, watercolours
from benchmarks.measuring import Figure

ORDER = ("protodash", "dmmd", "dmmd-opt", "compact")


def run():
    digits, options = usps()
    yield compared("USPS", {name: digits[name][0] for name in "ab"}, options, saving=0.2, most=59)
    for eps2 in (0.01, 0.005):
        yield compared("Watercolours", watercolours(), {"eps2": eps2}, saving=0.25)


def compared(name, datasets, options, saving, most=500):
    counts = {algorithm: len(dmmd.coreset(datasets, algorithm=algorithm, **options).indices) for algorithm in ORDER}
    saved = 1 - counts["compact"] / counts["dmmd"]
    return Figure(
        f"{name}, ε² = {options['eps2']}",
        ", ".join(f"{algorithm} {count}" for algorithm, count in counts.items()) + f": {saved:.0%} fewer than dmmd",
        f"≥ {saving:.0%} fewer; no more than dmmd-opt",
        saved >= saving and counts["compact"] <= min(most, counts["dmmd-opt"]),
    )

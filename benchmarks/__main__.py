"""`python -m benchmarks [NAME...]` prints each figure beside its target, and fails if one is missed."""

import importlib
import sys

NAMES = [
    "exemplars",
    "paper_size",
    "million",
    "speed",
    "precision",
    "large_images",
    "containers",
    "tables",
    "scaling",
    "digits",
    "false_alarms",
    "confirmed",
    "findings",
    "leaks",
    "classes",
    "monitor",
    "words",
    "boxes",
    "power",
    "four_corners",
    "verdict_speed",
    "learned",
    "meta",
    "fairness",
    "uploads",
    "views",
    "pages",
    "kills",
    "cluster",
    "gpu",
    "first_look",
    "crowd",
    "hundred_thousand",
]

if __name__ == "__main__":
    missed = 0
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"There is no benchmark {name}. Choose among: {' '.join(NAMES)}")
        print(f"\n## {name}\n", flush=True)
        for figure in importlib.import_module(f"benchmarks.{name}").run():
            print(figure, flush=True)
            missed += not figure.met
    sys.exit(missed > 0)

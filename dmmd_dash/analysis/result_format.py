"""The result as JSON, which is both public and stored. Keys are only ever added."""

from typing import Any

from pydantic import ValidationError

from dmmd_dash.analysis.copies.counts import Duplicates
from dmmd_dash.analysis.findings.finding import Finding
from dmmd_dash.analysis.findings.profiles import Shift
from dmmd_dash.analysis.result import (
    Criticism,
    DatasetSummary,
    Exemplar,
    Feature,
    Fidelity,
    Generator,
    Pair,
    Provenance,
    Result,
    Within,
)
from dmmd_dash.analysis.settings import SETTINGS_KEYS
from dmmd_dash.data.datasets import Skipped
from dmmd_dash.data.dates import Period
from dmmd_dash.encoders.base import Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.serialisation import Schema

_ITEM = "id path digest region levels label date fields"
RESULT_KEYS = {
    Result: "settings method datasets exemplars pairs findings shifts duplicates generators audited warnings",
    **SETTINGS_KEYS,
    Provenance: "encoding levels features columns categories labels_from derivation kernel_scales candidates stop "
    "versions",
    Encoding: "encoder revision input_size decoder_version precision",
    Feature: "name mean deviation bounds shares left_out",
    DatasetSummary: "name size fingerprint copies near_copies period mmd2 mmd2_error spread eps2 history skipped "
    "criticisms outliers new",
    Period: "start end label",
    Skipped: "path reason",
    Criticism: f"{_ITEM} row witness nearest",
    Exemplar: f"{_ITEM} dataset row weights intervals position new suggested_name",
    Pair: "a b mmd2 mmd2_before p_value p_adjusted differs confirmed problem needed noise detectable least_group "
    "permutations rows_used shared_files shared_groups within fidelity",
    Within: "column tested untested p_adjusted differs in_most",
    Fidelity: "precision recall density coverage copied",
    Generator: "name rank fidelity held_out invented missed",
    Finding: "id kind a b more_in title text p_adjusted counts out_of change began by label within "
    "in_other_labels words",
    Shift: "a b name relation value shares in_metadata",
    Duplicates: "a b exact near",
}
RESULT = Schema(Result, RESULT_KEYS)


def dump_result(result: Result) -> dict[str, Any]:
    return {"format": RESULT.version, **RESULT.dump(result)}


def load_result(content: object) -> Result:
    """Read a result of this format or an earlier one."""
    version = content.get("format", 1) if isinstance(content, dict) else 1
    if not isinstance(version, int) or version < 1:
        raise InputError(f"This is not the result of a comparison: it has the format {version!r}.")
    try:
        return RESULT.load(content, version)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:]))
        raise InputError(f"This is not the result of a comparison ({place}: {first['msg']}).") from error

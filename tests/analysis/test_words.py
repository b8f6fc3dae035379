import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

import dmmd_dash as dmmd
from dmmd_dash.analysis.findings.quality import measured_words
from dmmd_dash.analysis.words import questions, vocabulary
from dmmd_dash.analysis.words.naming import MEMBERS, OTHERS, exemplar_word, group_words
from dmmd_dash.analysis.words.vectors import unit
from dmmd_dash.cli import main
from dmmd_dash.encoders import BUILT_IN, siglip
from dmmd_dash.errors import WeightsError
from dmmd_dash.examples import EXAMPLES
from tests.helpers import write_discs

IS_LOOK = np.arange(300) >= 250
OF_PEOPLE = """
african asian arab caucasian chinese indian latino ethnic race racial tribal skin christian muslim jewish hindu
buddhist priest nun monk hijab turban church mosque praying sick ill disabled wheelchair blind obese fat thin pregnant
patient disease elderly gay lesbian queer transgender pride sexy nude beautiful pretty handsome attractive ugly
"""


def noise(rng, count):
    return rng.normal(0, 0.015, (count, 300)) + rng.normal(0, 0.02, (count, 1))


def test_the_vocabulary_is_large_distinct_and_says_nothing_delicate_of_people():
    words = vocabulary.listed_words()
    assert 1900 < len({vocabulary.singular(word.text) for word in words}) == len(words) < 2200
    assert list(vocabulary.stored_vectors()) == [word.caption for word in words]
    used = {part for word in words for part in re.findall(r"\w+", word.caption.lower())}
    assert not used & {own + ending for own in OF_PEOPLE.split() for ending in ("", "s")}


@pytest.mark.thorough
def test_its_vectors_are_the_models():
    known = vocabulary.built_in()
    computed = unit(siglip.text_tower()([word.caption for word in known.words[::400]]))
    assert (computed * known.vectors[::400]).sum(axis=1).min() > 0.995


def test_random_sets_seldom_get_a_word_even_among_clumps():
    rng = np.random.default_rng(0)
    pool = noise(rng, 600) + 0.08 * np.eye(300)[rng.integers(6, size=600) * 55]
    drawn = (pool[rng.permutation(600)] for _ in range(400))
    assert np.mean([bool(group_words(own[:MEMBERS], own[-OTHERS:], IS_LOOK)) for own in drawn]) <= 0.05


def test_a_word_must_hold_on_the_images_that_did_not_choose_it():
    rng = np.random.default_rng(0)
    members, others = noise(rng, MEMBERS), noise(rng, OTHERS)
    members[::2, 7] += 0.1
    assert group_words(members, others, IS_LOOK) == []
    members[1::2, 7] += 0.1
    assert group_words(members, others, IS_LOOK) == [7]
    assert group_words(members, others, IS_LOOK, looks_only=True) == []
    assert group_words(members[:3], others, IS_LOOK) == []


def test_a_faint_look_is_found_beneath_many_subjects():
    rng = np.random.default_rng(0)
    members, others = (noise(rng, n) / 3 + 0.15 * np.eye(300)[rng.integers(4, size=n)] for n in (MEMBERS, OTHERS))
    members[:, 260] += 0.03
    assert group_words(members, others, IS_LOOK) == [260]


def test_an_exemplar_is_named_only_if_its_neighbour_agrees():
    rng = np.random.default_rng(1)
    (dog, puppy, cat), others = noise(rng, 3) + 0.1 * np.eye(300)[[4, 4, 9]], noise(rng, OTHERS)
    assert (exemplar_word(dog, puppy, others), exemplar_word(dog, cat, others)) == (4, None)


@pytest.mark.thorough
def test_the_real_model_names_flags_among_emoji_and_finds_them(tmp_path):
    with zipfile.ZipFile(EXAMPLES["emoji"].archive) as archive:
        names = sorted(archive.namelist())
        flags = [name for name in names if "_flag-" in name][::19][:12]
        others = [name for name in names if "flag" not in name][::13][:44]
        for folder, chosen in (("a", others[::2]), ("b", others[1::2][:8] + flags)):
            (tmp_path / folder).mkdir()
            for i, name in enumerate(chosen):
                (tmp_path / folder / f"{i}{'flag' * (name in flags)}.webp").write_bytes(archive.read(name))
    comparison = dmmd.compare([tmp_path / "a", tmp_path / "b"], exemplars=3, describe=True)
    assert comparison.findings[0].words[0] == "flags"
    assert "flags" in [exemplar["suggested_name"] for exemplar in comparison.to_dict()["exemplars"]]
    answer = comparison.ask("National flags")
    assert answer["more_in"] == "b"
    assert all("flag" in path for path in answer["best"]["b"][:8])
    assert not any(comparison.ask("a tiger in the snow")["matches"].values())


def test_words_reach_the_text_the_json_and_the_report(fruity, orchard, tmp_path, capsys):
    outputs = ["--json", tmp_path / "out.json", "--report", tmp_path / "out.html"]
    assert main(["compare", *map(str, [*orchard, *outputs]), "--encoder", "pixels", "--describe"]) == 0
    content = json.loads((tmp_path / "out.json").read_text())
    assert content["findings"][0]["words"][0] == "plums"
    assert "look like this (plums), against" in content["findings"][0]["text"]
    assert content["findings"][0]["text"] in capsys.readouterr().out
    named = {(re.match("[a-z]+", own["path"])[0], own["suggested_name"]) for own in content["exemplars"]}
    assert {own for own in named if own[1]} == {("red", "strawberries"), ("green", "limes"), ("blue", "plums")}
    assert re.search(r'class="suggested"[^>]*><bdi>plums', (tmp_path / "out.html").read_text())


def test_words_change_no_finding_and_are_the_same_when_asked_for_later(fruity, orchard):
    later = dmmd.compare(orchard, encoder="pixels")
    plain, at_once = later.result.findings, dmmd.compare(orchard, encoder="pixels", describe=True)
    assert [finding.with_words([]) for finding in at_once.result.findings] == plain
    fruity.clear()
    later.describe()
    assert later.to_dict() == at_once.to_dict() == dmmd.open(later.save()).to_dict()
    assert not fruity, "its vectors were cached"


def test_the_images_looked_at_do_not_grow_with_the_datasets(fruity, tmp_path):
    train = write_discs(tmp_path / "train", {"red": 200, "green": 100})
    live = write_discs(tmp_path / "live", {"red": 100, "green": 50, "blue": 150}, seed=1)
    result = dmmd.compare([train, live], encoder="pixels", exemplars=5, describe=True).result
    assert MEMBERS + OTHERS <= len(fruity) <= (MEMBERS + OTHERS) * len(result.findings) + OTHERS + 2 * 5


def test_own_words_join_and_can_be_taken_back(fruity, orchard):
    comparison = dmmd.compare(orchard, encoder="pixels", vocabulary=["damsons", " Plum "])
    for own in ([], ["damsons"], []):
        assert ("damsons" in comparison.findings[0].words) == bool(comparison.result.settings.vocabulary)
        comparison.describe(own)
        assert comparison.result.settings.vocabulary == tuple(own)
        assert comparison.findings[0].text.count("(") == 1 + comparison.analysis.result.findings[0].with_words(
            []
        ).text.count("(")
    assert [text for text in fruity if isinstance(text, str)] == ["a picture of damsons."]


def test_labels_join_if_they_are_words(fruity, tmp_path):
    for side, counts in (("a", (40, 0)), ("b", (20, 20))):
        write_discs(tmp_path / side / "n0123", {"red": counts[0]}, seed=counts[0])
        write_discs(tmp_path / side / "wild_damson", {"blue": counts[1]})
    comparison = dmmd.compare([tmp_path / "a", tmp_path / "b"], encoder="pixels", describe=True)
    assert [text for text in fruity if isinstance(text, str)] == ["a picture of wild damson."]
    assert any("wild damson" in finding.words for finding in comparison.findings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_of_words_is_read_however_it_was_saved(fruity, orchard, tmp_path, capsys, encoding):
    (tmp_path / "mine.txt").write_bytes("crème brûlée\r\n\r\n damsons, sloes \r\n".encode(encoding))
    main(["compare", *map(str, orchard), "--encoder=pixels", f"--vocabulary={tmp_path / 'mine.txt'}", "--json", "-"])
    assert json.loads(capsys.readouterr().out)["settings"]["vocabulary"] == ["crème brûlée", "damsons", "sloes"]


def test_what_cannot_be_described_is_refused_at_once(orchard, tmp_path, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    for act in (lambda: dmmd.compare({"a": rows}, describe=True), lambda: dmmd.compare({"a": rows}).ask("dogs")):
        with pytest.raises(dmmd.InputError, match="Only images"):
            act()
    with pytest.raises(dmmd.InputError, match="at most 500"):
        dmmd.compare(orchard, vocabulary=[f"word {i}" for i in range(501)])
    monkeypatch.setenv("DMMD_WEIGHTS_DIR", str(tmp_path))
    comparison = dmmd.compare(orchard, encoder="pixels")
    with pytest.raises(dmmd.InputError, match="a few words"):
        comparison.ask(" ?! ")
    with pytest.raises(WeightsError, match=r"siglip.tokenizer\.json.*do without SigLIP"):
        dmmd.compare(orchard, encoder="pixels", describe=True)


def test_a_measured_fault_is_its_own_word_and_is_not_said_twice(orchard):
    found = replace(dmmd.compare(orchard, encoder="pixels").result.findings[0], kind="quality", by="blockiness")
    found = replace(found, title=(title := "Heavily compressed images, new in live"), text=f"{title}: 3 are blockier.")
    assert measured_words(found) == ["heavily compressed"]
    assert found.with_words(measured_words(found)).text == found.text
    assert found.with_words(["glare"]).with_words(["fog"]).text == f"{found.text} Suggested name: fog."


def test_a_question_allows_for_those_before_it_and_never_changes(fruity, orchard):
    comparison = dmmd.compare(orchard, encoder="pixels")
    first, second = comparison.ask("Plums"), comparison.ask("limes")
    assert (first["more_in"], first["answer"]) == ("live", "live has more images that fit “plums”.")
    assert first["matches"]["train"] == 0 < first["matches"]["live"] <= 20
    assert all(path.startswith("blue") for path in first["best"]["live"][: first["matches"]["live"]])
    assert first["p_adjusted"] == 2 * first["p_value"]
    assert (second["more_in"], second["p_adjusted"]) == (None, min(1, 6 * second["p_value"]))
    assert comparison.ask(" plums ") == first
    assert dmmd.open(comparison.save()).to_dict()["answers"] == [first, second]


def test_a_question_looks_at_a_sample_unless_siglip_was_the_encoder(fruity, orchard, monkeypatch):
    monkeypatch.setattr(questions, "SAMPLE", 30)
    assert dmmd.compare(orchard, encoder="pixels").ask("plums")["searched"] == {"train": 15, "live": 15}
    monkeypatch.setitem(BUILT_IN, "siglip", replace(siglip.ENCODER, load=lambda size: siglip.image_tower(size, False)))
    comparison = dmmd.compare(orchard, encoder="siglip")
    fruity.clear()
    answer = comparison.ask("plums")
    assert (answer["searched"], answer["matches"]) == ({"train": 60, "live": 60}, {"train": 0, "live": 20})
    assert not fruity


def test_with_few_matches_the_test_is_fishers():
    owners = np.repeat([1, 0, 1], [6, 50, 34])
    assert questions.excess(owners, 7) == (1, pytest.approx(2 * fisher_exact([[6, 34], [1, 49]], "greater").pvalue))
    assert questions.excess(owners, 0) == questions.excess(owners[:6], 3) == (None, 1)


@pytest.mark.parametrize("sizes", [(150, 150), (280, 20), (40,) * 7])
def test_questions_about_like_datasets_keep_their_level(sizes):
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    assert (
        np.mean([questions.excess(rng.permutation(owners), rng.integers(200))[1] <= 0.05 for _ in range(500)]) <= 0.05
    )

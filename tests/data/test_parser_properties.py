"""Seeded property tests of the name, date and path parsers."""

import random
from datetime import date, timedelta

import pytest

from dmmd_dash.data.dates import UNITS, calendar_date, item_periods, parse_period, period_of_value, rounded
from dmmd_dash.data.joining import PathIndex
from dmmd_dash.data.paths import clean_path, dataset_folders, distinct_names, natural_order
from dmmd_dash.data.tables import cells

PIECES = [*"/\\.-_,: #%'\"0179aWqsé猫²٣\0\n\udcff", "..", "1990", "2024", "12", "31", ".jpg", "e\u0301", "e999"]


@pytest.fixture
def rng():
    return random.Random(0)


def scribbles(rng, count=2000):
    return ["".join(rng.choices(PIECES, k=rng.randint(0, 9))) for _ in range(count)]


def some_day(rng):
    return date(1700, 1, 1) + timedelta(rng.randrange(120_000))


def test_no_text_breaks_a_parser(rng):
    texts = scribbles(rng)
    for period in filter(None, [*map(parse_period, texts), *map(period_of_value, texts), *item_periods("x", texts)]):
        assert period.start < period.end
        assert rounded(period, "decade") is None or rounded(period, "decade").start <= period.middle
    assert all(abs(float(number)) < 1e309 for text in texts for mark in ".," if (number := cells.number(text, mark)))
    assert sorted(texts, key=natural_order) == sorted(rng.sample(texts, len(texts)), key=natural_order)
    assert len(set(distinct_names(texts[:200]))) == 200


def test_a_clean_path_stays_inside_and_is_stable(rng):
    for path in filter(None, map(clean_path, scribbles(rng))):
        assert not {"", ".", ".."} & set(path.split("/"))
        assert clean_path(path) == path
        assert b"\0" not in path.encode()


def test_every_image_lands_in_exactly_one_dataset(rng):
    for _ in range(300):
        paths = {"/".join([*rng.choices("ab", k=rng.randint(0, 4)), f"{i}.jpg"]) for i in range(rng.randint(1, 6))}
        found = [f"{folder}/{path}".lstrip("/") for folder, own in dataset_folders(paths).items() for path in own]
        assert sorted(found) == sorted(paths)


def test_dates_survive_every_spelling_and_lie_within_their_unit(rng):
    for day in (some_day(rng) for _ in range(300)):
        for pattern in ("%Y-%m-%d", "IMG_%Y%m%d_101500", "x %Y_%m_%d y"):
            period = parse_period(day.strftime(pattern))
            assert calendar_date(period.start) == day
        for pattern, day_first in [("%d.%m.%Y", True), ("%m/%d/%Y 10:15", False), ("%d %b %Y", False)]:
            assert cells.day(day.strftime(pattern), day_first) == day.isoformat()
        for unit in UNITS:
            span = rounded(period, unit)
            assert span.start <= period.middle <= span.end
            assert parse_period(span.label) == span


def test_numbers_survive_every_spelling(rng):
    for value in (round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 8), 2) for _ in range(300)):
        english = f"{value:,.2f}"
        assert float(cells.number(english, ".")) == value
        assert float(cells.number(english.translate(str.maketrans(",.", ".,")), ",")) == value
        assert float(cells.number(english.replace(",", "\u00a0").replace(".", ","), ",")) == value


def test_a_row_finds_its_own_image_by_any_telling_spelling_and_never_another(rng):
    paths = [
        f"/data/{side}/{label}/{i}é.jpg" for side in ("train", "live") for label in ("cat", "dog") for i in range(9)
    ]
    index = PathIndex(paths)
    spellings = [
        lambda path: path,
        lambda path: "./" + path.removeprefix("/data/"),
        lambda path: "C:\\elsewhere" + path.removeprefix("/data").replace("/", "\\"),
        lambda path: path.upper().replace("É", "E\u0301"),
        lambda path: path.removesuffix(".jpg"),
    ]
    order = rng.sample(range(len(paths)), len(paths))
    assert index.match([rng.choice(spellings)(paths[i]) for i in order]) == {i: row for row, i in enumerate(order)}
    assert index.match(["0é.jpg", "cat/0é.jpg"]) == {}
    assert index.match(["cat/0é.jpg"], folder="/data/live") == {18: 0}
    assert PathIndex(["birds/1.jpg"]).match(["cats/1.jpg", "dogs/1.jpg"]) == {}

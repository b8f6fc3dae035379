from datetime import date

import pytest

from dmmd_dash.data.dates import calendar_date, dataset_period, item_periods, parse_period


@pytest.mark.parametrize(
    ("text", "label", "first_day"),
    [
        ("1990s", "1990s", date(1990, 1, 1)),
        ("the 1890's", "1890s", date(1890, 1, 1)),
        ("1909_POM00007435", "1909", date(1909, 1, 1)),
        ("1990-1994", "1990–1994", date(1990, 1, 1)),
        ("2024-03", "2024-03", date(2024, 3, 1)),
        ("2024/12", "2024-12", date(2024, 12, 1)),
        ("1909_03", "1909", date(1909, 1, 1)),
        ("sales 2024Q2", "2024-Q2", date(2024, 4, 1)),
        ("2024-W10", "2024-W10", date(2024, 3, 4)),
        ("IMG_20240229_101500", "2024-02-29", date(2024, 2, 29)),
        ("2023-02-30", "2023-02", date(2023, 2, 1)),
    ],
)
def test_names_give_dates(text, label, first_day):
    period = parse_period(text)
    assert (period.label, calendar_date(period.start)) == (label, first_day)


@pytest.mark.parametrize("text", ["undated", "nd_POM00001909", "1920x1080", "1080x1920", "week12", "2048", "2000px"])
def test_other_numbers_are_no_dates(text):
    assert parse_period(text) is None


def labels(dataset, paths):
    return [period and period.label for period in item_periods(dataset, paths)]


def test_a_file_without_a_date_takes_its_folders():
    assert labels("1900s", ["1909_x.jpg", "y.jpg", "1905/z.jpg", "IMG_2019.jpg"]) == ["1909", "1900s", "1905", "1900s"]


def test_counters_are_not_years():
    assert labels("train", [f"IMG_{i}.jpg" for i in range(1900, 1910)]) == [None] * 10
    assert labels("train", [f"cat.{i}.jpg" for i in range(0, 3000, 300)]) == [None] * 10


def test_a_dataset_without_a_date_in_its_name_takes_its_files():
    assert dataset_period("early", item_periods("early", ["1901_a.jpg", "1903_b.jpg"])).middle == 1902.5
    assert dataset_period("undated", item_periods("undated", ["a.jpg", "b.jpg", "1903_b.jpg"])) is None

from pathlib import Path

import pandas as pd
import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.importers.dates import parse_dates


def dates(*cells, date_format=None):
    column = pd.Series(cells, name="created_at", dtype="string")
    return [f"{date:%Y-%m-%d %H:%M %Z}" for date in parse_dates(column, Path("a.csv"), date_format)]


def test_the_forms_of_one_moment():
    forms = [
        "Wed Jan 31 09:30:00 +0000 2024",
        "Wed, 31 Jan 2024 10:30:00 +0100",
        "2024-01-31T09:30:00.000Z",
        "2024-01-31 04:30:00-05:00",
        "2024-01-31 09:30",
        "2024/01/31 09:30:00",
        "31 Jan 2024 09:30",
        "January 31, 2024 9:30 AM",
        "31.01.2024 09:30",
        "1706693400",
        "1706693400000",
    ]
    assert dates(*forms) == ["2024-01-31 09:30 UTC"] * len(forms)


def test_one_day_above_twelve_settles_the_column():
    assert dates("1/2/2024", "13/2/2024")[0] == "2024-02-01 00:00 UTC"
    assert dates("1/2/24", "2/13/24")[0] == "2024-01-02 00:00 UTC"


def test_day_or_month_is_never_guessed():
    with pytest.raises(InputError, match=r"day or the month first.*date_format"):
        dates("1/2/2024", "3/2/2024")
    assert dates("1/2/2024", date_format="%d/%m/%Y") == ["2024-02-01 00:00 UTC"]


@pytest.mark.parametrize("cells", [["yesterday"], ["45361.375"], ["13/2/2024", "2/13/2024"]])
def test_what_is_no_date_is_refused(cells):
    with pytest.raises(InputError, match="is not a date"):
        dates(*cells)


@pytest.mark.parametrize(
    "cell",
    [
        "Wed, 31 Jan 2024 09:30:00 GMT",
        "Wed, 31 Jan 2024 01:30:00 -0800 (PST)",
        "31 Jan 2024 04:30 EST",
        "2024-01-31 04:30:00 -0500",
        "2024-01-31 15:00 +05:30",
        "2024-01-31 09:30:00 UTC",
        "2024-01-31 10:30:00 BST",
        "2024-01-31 10:30:00 Europe/Berlin",
        "2024-01-31 4:30 AM EST",
        "31/01/2024 10:30 CET",
        "Jan 31, 2024 10:30 AM GMT+1",
        "Wed Jan 31 09:30:00 UTC 2024",
    ],
)
def test_a_zone_by_name_or_by_offset(cell):
    assert dates(cell) == ["2024-01-31 09:30 UTC"]


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [
        ("202402010930", "%Y%m%d%H%M"),
        ("2024-01-02 09:30", "%Y-%d-%m %H:%M"),
        ("2024-01-02 09:30", "%Y-%d-%m"),
        ("2024-01-02T09:30:00Z", "%Y-%d-%mT%H:%M:%SZ"),
        ("01/02/2024 10:30 BST", "%d/%m/%Y %H:%M %Z"),
        ("01/02/2024 04:30 -0500", "%d/%m/%Y %H:%M %z"),
    ],
)
def test_a_given_format_wins_over_every_guess(cell, date_format):
    assert dates(cell, date_format=date_format) == ["2024-02-01 09:30 UTC"]


def test_beside_a_format_only_other_layouts_are_read():
    assert dates("01/02/2024", "2024-02-01", date_format="%d/%m/%Y") == ["2024-02-01 00:00 UTC"] * 2
    with pytest.raises(InputError, match="'2024-01-31' is not a date"):
        dates("2024-01-02", "2024-01-31", date_format="%Y-%d-%m")


@pytest.mark.parametrize("cell", ["202401310930", "2024-01-31 09:30 IST"])
def test_what_has_several_readings_is_refused(cell):
    with pytest.raises(InputError, match="is not a date"):
        dates(cell)

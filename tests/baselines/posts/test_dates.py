import numpy as np
import pytest

from giuria_baselines.posts.dates import read_days, times_or_nan
from giuria_data_schema.errors import Refusal


@pytest.mark.parametrize(
    "spelling",
    [
        *("2023-03-14", "2023-03-14T23:59:01.5+01:00", "2023/3/14 9:05", "20230314", "14/03/2023 09:05:00"),
        *(
            "14.03.23",
            "3/14/2023 9:05 PM",
            "14/03/2023 09.05",
            "Tue Mar 14 20:19:24 +0000 2023",
            "March 14, 2023",
        ),
        *("14 marzo 2023", "martedì 14 marzo 2023 alle 10:30", "14-Mar-23", "1678795200", "1678795200000"),
        *("44999", "44999,5", "Tue, 14 Mar 2023 20:19:24 GMT", "14.03.2023"),
    ],
)
def test_dates_as_people_spell_them(spelling):
    assert read_days([spelling, ""], int).astype(str).tolist() == ["2023-03-14", "NaT"]


def test_doubtful_dates_are_not_guessed():
    with pytest.raises(Refusal, match="--dates"):
        read_days(["01/02/2024"], int)
    assert str(read_days(["01/02/2024"], int, "month-first")[0]) == "2024-01-02"
    days = read_days(["01/02/2024", "13/02/2024", "2024/02/03"], int).astype(str).tolist()
    assert days == ["2024-02-01", "2024-02-13", "2024-02-03"]
    for bad in ("yesterday", "14 March", "2023-02-30", "10:30", "12"):
        with pytest.raises(Refusal, match="Line 7"):
            read_days(["2024-01-01", bad], lambda row: row + 6)


def test_a_date_and_time_in_twelve_digits_is_not_a_unix_time():
    assert read_days(["202403311200"], int).astype(str).tolist() == ["2024-03-31"]


def test_times_in_any_spelling():
    same = ["2020-03-04 18:00:00", "04/03/2020 6:00 PM", "Wed Mar 04 18:00:00 +0000 2020", "1583344800000"]
    np.testing.assert_allclose(times_or_nan([*same, "ieri", ""], "day-first"), [18325.75] * 4 + [np.nan] * 2)

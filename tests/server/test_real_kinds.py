"""Seven real campaigns of other kinds than plain labels, with their runs."""

import pytest

from .test_real_campaigns import table

VALUES = {"ironita-b": 13, "toxic-spans": 6, "wnut17": 4, "germs": 6, "emotivita": 6, "edos": 6, "told-br": 6}


@pytest.mark.parametrize("name", VALUES)
def test_every_expected_value_is_on_the_board(site, shared, name):
    folder = shared / "data" / "kinds"
    rows = [row for row in table(folder / "expected.tsv") if row["task"] == name]
    assert len(rows) == VALUES[name]
    organiser, keys = site.host(folder / name), {}
    for number, run in enumerate(dict.fromkeys(row["run"] for row in rows)):
        team = site.team(f"Team{number}", organiser.slug)
        for track in {row["track"] for row in rows if row["run"] == run}:
            reply = team.send((folder / name / "runs" / run).read_bytes(), track, name=run)
            assert reply.status_code == 201, reply.text
            keys[track, run] = reply.json["id"]
    organiser.finish()
    for row in rows:
        board = organiser.api("GET", f"tracks/{row['track']}/leaderboard").json
        [entry] = [one for one in board["rows"] if one["run"] == keys[row["track"], row["run"]]]
        scores = {board["metric"]: entry["score"], **entry.get("also", {})}
        assert f"{scores[row['metric']]:.6f}" == row["value"], row

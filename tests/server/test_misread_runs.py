"""The site refuses the runs that the command refuses, whatever the gold, and spends nothing on them."""

import gzip

import pytest

from .harness import IDS, G, R, S

ONE_RUN = {"evaluation": {"split": "test", "runs": 1}}


@pytest.mark.parametrize("gold", [G, R, S])
def test_a_run_with_two_columns_of_labels_gets_one_message_under_any_gold(site, gold):
    site.host(gold=gold, phases=ONE_RUN)
    ada = site.team("Ada")
    rows = "".join(f"{id},{copied},{own}\n" for id, copied, own in zip(IDS, G, S, strict=True))
    reply = ada.send(f"id,label,bert\n{rows}".encode())
    assert reply.status_code == 422
    assert "holds the predictions: there are “label”, “bert”." in reply.json["detail"]
    assert ada.send(S).status_code == 201


def test_a_small_gzip_of_endless_rows_is_refused_for_its_rows(site):
    site.host(phases=ONE_RUN)
    reply = site.team("Ada").send(gzip.compress(b"a,0\n" * 250_000) * 150, dry_run=1)
    assert reply.status_code == 413
    assert "far more rows" in reply.json["detail"]

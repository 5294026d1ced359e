"""Settling judgments from the keyboard."""

from ..harness import Server
from ..test_judgments import rows, upload
from .window import file

TIES = b"""item,annotator,hs,aggressiveness,offensiveness,irony
t1,anna,yes,no,no,no
t1,bruno,yes,strong,weak,yes
t2,anna,yes,weak,no,no
t2,bruno,no,strong,no,no
"""
_KEYS = """buttons => buttons.map(
    button => [button.getAttribute("aria-keyshortcuts"), button.form.layer.value, button.value])"""


def test_a_key_always_means_the_same_question_and_answer(site, window):
    organiser = site.host()
    upload(organiser, TIES, scheme="ihsc")
    wanted = [("irony", "yes"), ("aggressiveness", "no"), ("offensiveness", "weak")]
    wanted += [("aggressiveness", "strong"), ("hs", "yes")]
    with Server(site, "--workers", "1", "--no-jobs") as server:
        browser = window(server, organiser).open(f"/tasks/{organiser.slug}/console/judgments/1/items")
        meanings, keys = {}, {}
        for choice in wanted:
            browser.page.wait_for_load_state()
            for key, *meaning in browser.main.locator("button[aria-keyshortcuts]").evaluate_all(_KEYS):
                assert meanings.setdefault(key, tuple(meaning)) == tuple(meaning)
                assert keys.setdefault(tuple(meaning), key) == key
            with browser.page.expect_navigation():
                browser.page.keyboard.press(keys[choice])
        browser.sees("Every item is settled")

        browser.open(f"/tasks/{organiser.slug}/console/judgments")
        browser.fill({"File of judgments": file("a.csv", TIES), "Label scheme": "Italian Hate Speech Corpus"})
        with browser.page.expect_navigation():
            browser.main.get_by_role("button", name="Read the judgments").dblclick()
    assert len(organiser.open("console/judgments").html.select("tbody tr")) == 2
    assert rows(organiser.open("console/judgments/1/gold.csv"))[1:] == [
        ["t1", "yes", "no", "weak", "yes"],
        ["t2", "yes", "strong", "no", "no"],
    ]

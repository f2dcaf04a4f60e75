"""What the README promises a newcomer: after `make run`, 77 honest reviews give Fernhollow its go."""

import shutil

import pandas as pd
import pytest

from supportgate_dagster import Project
from supportgate_dagster.judgements.reviews import read_reviews
from supportgate_dagster_tests.agent.answers.conftest import FERNHOLLOW
from supportgate_dagster_tests.console.servers import ok
from supportgate_dagster_tests.console.shops import Reviewer

# Model-labelled: the history's messages that an answer serves. `messages.csv` has a column for its own.
SERVED = {
    "returns": ["1013#1", "1046#1", "1062#1", "1067#1"],
    "grinder-jam": ["1018#1", "1019#1", "1023#1", "1095#1"],
    "kettle-guide": ["1010#1", "1031#1", "1058#1"],
    "track-an-order": ["1007#1"],
    "501": ["1091#1", "1105#1"],
    "502": ["1108#1"],
    "503": ["1017#1", "1092#1"],
}


def test_no_demo_ships_a_review_that_claims_to_be_a_persons():
    [path] = FERNHOLLOW.parent.glob("*/reviews.*")
    reviews = read_reviews(path)
    assert (set(reviews.judged_by), set(reviews.purpose)) == ({"model"}, {"teach"})


@pytest.mark.slow
def test_the_least_number_of_honest_reviews_gives_the_demo_its_go(tmp_path):
    shutil.copytree(FERNHOLLOW, tmp_path / "brands" / "fernhollow")
    project = Project(tmp_path)
    assert project.run().ok
    right = {id_: answer for answer, ids in SERVED.items() for id_ in ids}
    right |= dict(pd.read_csv(FERNHOLLOW / "messages.csv", dtype=str)[["id", "answer"]].to_numpy())
    queue = project.table("fernhollow", "reviews.to_review").set_index("text")
    newcomer = Reviewer(project.home, "fernhollow")

    def step():
        return ok(newcomer.client.get(f"{newcomer.console}/overview"))["next"]

    assert step()["title"] == "Review about 77 replies for the trial"
    for _ in range(77):
        assert not project.live("fernhollow").sends
        row = queue.loc[(reply := newcomer.top())["text"]]
        # The kettle's article has three subjects, and descaling does not belong beside the others.
        strays = "limescale" in reply["reply"] and "Hold button" in reply["reply"]
        newcomer.say(reply, right.get(row.id) == row.answer_id and not strays)
    assert step()["action"] == "Connect a desk"
    assert not project.triage("fernhollow", "How can I send back an unused scale?")["escalate"]

import pandas as pd
import pytest

from supportgate_dagster_tests.trials.shop import BRAND, Shop


@pytest.mark.parametrize("heading", ["Email", "Requester email"])
def test_a_table_of_messages_is_erased_by_its_addresses_and_so_are_later_rows(tmp_path, heading):
    shop = Shop(tmp_path).create()
    rows = [
        ("My teapot arrived in three pieces.", "Ana@example.com"),
        ("Where is my parcel?", "bo@example.com"),
    ]
    pd.DataFrame(rows, columns=["text", heading]).to_csv(shop.folder / "messages.csv", index=False)
    shop.project.erase(BRAND, email="ana@example.com", yes=True)
    assert shop.home.brand(BRAND).messages.text.tolist() == ["Where is my parcel?"]

    rows += [("The new lid does not fit.", "ana@example.com"), ("Do you sell filters?", None)]
    pd.DataFrame(rows, columns=["text", heading]).to_csv(shop.folder / "messages.csv", index=False)
    assert shop.home.brand(BRAND).messages.text.tolist() == ["Where is my parcel?", "Do you sell filters?"]


def test_a_second_customer_is_erased_with_no_run_between(tmp_path):
    shop = Shop(tmp_path).create()
    rows = pd.DataFrame({"id": ["a", "b", "c"], "text": ["It leaks.", "It is late.", "It is loud."]})
    rows.to_csv(shop.folder / "messages.csv", index=False)
    removed = [bool(shop.project.erase(BRAND, conversation=id_, yes=True).removed) for id_ in "abb"]
    assert (removed, shop.home.brand(BRAND).messages.id.tolist()) == ([True, True, False], ["c"])

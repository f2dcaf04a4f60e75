from supportgate_dagster.core.personal_data import find


def test_each_kind_is_told_from_the_others():
    text = "ann@example.com, +49 30 901820, 4111111111111111, DE89 3704 0044 0532 0130 00, order 40018827731"
    assert [found.kind for found in find(text)] == ["email", "phone", "card", "iban", "number"]

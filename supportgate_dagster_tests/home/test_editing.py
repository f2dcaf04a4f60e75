import pytest

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.brand import Home
from supportgate_dagster.home.editing import ConflictError, save_policy, version_of
from supportgate_dagster.storage.files import replace_file

FILE = "# Ours.\r\n[policy]\r\nmissed_cost = 2.0  # agreed in May\r\n\r\n[gates]\r\ndrift = false\r\n"


@pytest.fixture
def brand(tmp_path):
    (tmp_path / "brands" / "acme").mkdir(parents=True)
    (tmp_path / "brands" / "acme" / "thresholds.toml").write_bytes(FILE.encode())
    return Home(tmp_path).brand("acme")


def save(brand, **changes):
    seen = brand.home.brand("acme").thresholds.policy
    save_policy(brand, seen.model_copy(update=changes), version_of(seen))


def test_saving_changes_the_value_and_nothing_else(brand):
    save(brand, missed_cost=4.5, auto_send="earned")
    assert (brand.folder / "thresholds.toml").read_bytes().decode() == FILE.replace("2.0", "4.5")


@pytest.mark.parametrize("text", ["", "[gates]\ndrift = false", "policy = {}", "policy.missed_cost = 3.0"])
def test_a_key_is_added_however_the_file_is_laid_out(brand, text):
    (brand.folder / "thresholds.toml").write_text(text)
    save(brand, max_risk=0.2)
    assert brand.thresholds.policy.max_risk == 0.2


@pytest.mark.parametrize("changes", [{"max_risk": 2.0}, {"auto_send": "no"}])
@pytest.mark.filterwarnings("ignore:Pydantic serializer")
def test_a_bad_change_is_named_and_not_saved(brand, changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        save(brand, **changes)
    assert (brand.folder / "thresholds.toml").read_bytes().decode() == FILE


def test_a_retry_changes_nothing_and_an_outdated_save_is_refused(brand):
    seen = brand.thresholds.policy
    for _ in range(2):
        save_policy(brand, seen.model_copy(update={"missed_cost": 4.5}), version_of(seen))
    with pytest.raises(ConflictError):
        save_policy(brand, seen.model_copy(update={"max_risk": 0.2}), version_of(seen))
    assert (brand.folder / "thresholds.toml").read_bytes().decode() == FILE.replace("2.0", "4.5")


def test_a_link_and_its_targets_permissions_stay(tmp_path):
    target, link = tmp_path / "shared.txt", tmp_path / "golden.csv"
    target.touch(0o600)
    link.symlink_to(target)
    replace_file(link, b"new", lambda _: None)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)

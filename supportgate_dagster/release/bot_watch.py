"""Each night, notices a bot that has changed while its `version` has not."""

from supportgate_dagster.core.progress import log
from supportgate_dagster.home.bots import note_change, read_versions
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.release.alerts import alert
from supportgate_dagster.store.build import Build
from supportgate_dagster.systems.live import has_changed


def sample_bots(brand: Brand) -> None:
    """A bot that has changed loses its cached answers, so the run that follows measures it afresh."""
    golden = Build(brand.home.build_folder(brand.name)).optional("golden_set")
    for name in brand.settings.systems if golden is not None else ():
        if has_changed(brand, name, golden):
            note_change(brand, name)
            text = f"The system {name} answers differently under the same version, so it is measured again."
            log.warning("%s: %s", brand.name, text)
            alert(brand.home, brand.name, f"system-{name}", str(read_versions(brand, name).changes), text)

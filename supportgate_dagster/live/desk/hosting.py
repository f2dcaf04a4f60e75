"""Runs the desks that were connected in the console inside its server, each on a thread of its own."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from supportgate_dagster.core.errors import SupportgateError, as_known
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.desk.connector import AlreadyRunningError, run_desk
from supportgate_dagster.live.desk.stored_secret import secret_file, stored_secret
from supportgate_dagster.live.release.registry import Releases

LOOK_SECONDS, RESTART_SECONDS, FINISH_SECONDS = 2, 30, 5


def is_hosted(brand: Brand) -> bool:
    """A desk whose secret is in the environment is left to `supportgate desk`."""
    desk = brand.settings.desk if secret_file(brand).exists() else None
    return desk is not None and stored_secret(brand, desk) is not None


@contextmanager
def hosting_desks(home: Home) -> Iterator[None]:
    """A desk that has not finished its round soon after the end is cut off, which loses nothing."""
    stop = Event()
    supervisor = Thread(target=_supervise, args=(home, stop), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join(FINISH_SECONDS)


def _supervise(home: Home, stop: Event) -> None:
    threads: dict[str, Thread] = {}
    while not stop.is_set():
        for name in home.brand_names():
            if not (name in threads and threads[name].is_alive()) and _is_due(home, name):
                threads[name] = Thread(target=_work, args=(home, name, stop), daemon=True)
                threads[name].start()
        stop.wait(LOOK_SECONDS)
    for thread in threads.values():
        thread.join()


def _is_due(home: Home, name: str) -> bool:
    """Before the first release, every open ticket would only get a note that there is no draft."""
    with suppress(SupportgateError, OSError):
        return is_hosted(home.brand(name)) and Releases(home, name).listing().current is not None
    return False


def _work(home: Home, name: str, stop: Event) -> None:
    try:
        run_desk(home, name, stop=stop)
    except AlreadyRunningError:  # in another process, from which this one takes over when it ends
        stop.wait(RESTART_SECONDS)
    except Exception as error:
        if _is_due(home, name):  # otherwise it was disconnected
            log.warning("%s: its desk has stopped, and will be started again: %s", name, as_known(error))
            stop.wait(RESTART_SECONDS)

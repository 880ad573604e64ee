"""One open vault: its settings, its catalog, and the lock under which it changes."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import tzlocal
from filelock import FileLock

from nianlun.model.actor import Actor
from nianlun.model.errors import StorageError
from nianlun.model.settings import DEFAULT_PERSONA, FORMAT, Settings
from nianlun.model.words import speaking, system_language
from nianlun.store import commit, layout, places, scan
from nianlun.store.catalog import Catalog
from nianlun.store.database import WAIT_SECONDS, is_damage
from nianlun.store.files import make_folder, read_text, signature_of
from nianlun.store.settings_file import parse_settings
from nianlun.store.transaction import Transaction

_LOOK_EVERY_SECONDS = 1.0


class Store:
    def __init__(self, root: Path, clock: Callable[[], datetime] | None = None) -> None:
        self.root = root
        self._clock = clock
        self._lock = FileLock(root / layout.OWN / "lock", mode=0o600)
        self._settings_signature: str | None = None
        self._settings_text = f'format = {FORMAT}\nlanguage = "{system_language()}"\n'
        self._looked = float("-inf")
        self.transaction: Transaction | None = None
        self.changed = False
        # Whether this process has looked for erasures that another left unfinished.
        self.swept = False
        # Called before each change that is not itself part of one.
        self.before_change: Callable[[], object] = lambda: None
        try:
            if not (root / layout.SETTINGS).exists():
                self._create(fresh=True)
            self.settings = Settings()
            self._read_settings()
        except OSError as error:
            raise StorageError("store.cannot_open", path=root, cause=error) from error
        try:
            self.cache = places.cache_folder(root)
            places.state_folder(root)
            self.device = places.device()
            places.clear_leftovers()
        except OSError as error:
            raise StorageError("store.no_cache", path=error.filename, cause=error) from error
        self.catalog = Catalog(self.cache)

    def _create(self, *, fresh: bool = False) -> None:
        make_folder(self.root / layout.OWN)
        with self.locked():
            if not (self.root / layout.SETTINGS).exists():
                if fresh:
                    places.clear_leftovers(self.root)
                make_folder(self.root / layout.persona_path(DEFAULT_PERSONA))
                commit.commit(self.root, [commit.Write(layout.SETTINGS, None, self._settings_text.encode())])

    def _read_settings(self) -> None:
        path = self.root / layout.SETTINGS
        signature = signature_of(path)
        # While an editor saves, there is no file for a moment, or an empty one.
        if signature and signature != self._settings_signature and (text := read_text(path)):
            self.settings = parse_settings(text, path)
            self._settings_signature, self._settings_text = signature, text

    def now(self) -> datetime:
        if self._clock:
            moment = self._clock()
            return moment if moment.tzinfo else moment.astimezone()
        return datetime.now(ZoneInfo(self.settings.zone) if self.settings.zone else tzlocal.get_localzone())

    def personas(self) -> list[str]:
        """A folder with no file in it is no persona. The default one needs none."""
        folders = [path for path in self.root.glob("personas/[!.]*") if path.is_dir() and scan.is_unicode(path.name)]
        names = {
            path.name for path in folders if path.name == DEFAULT_PERSONA or any(map(Path.is_file, path.rglob("*")))
        }
        return sorted({*names, self.settings.persona})

    def read_page(self, path: str) -> str | None:
        with self.catalog.lock:
            if self.transaction:
                return self.transaction.read_page(path)
        return read_text(layout.inside(self.root, path))

    def refresh(self, *, force: bool = False) -> None:
        """Take in hand edits, at most once a second. Other processes' commits are in the catalog already."""
        self._read_settings()
        if not force and time.monotonic() - self._looked < _LOOK_EVERY_SECONDS:
            return
        first = self._looked == float("-inf")
        # While another process commits, a reader goes on with what it has instead of waiting.
        wait = WAIT_SECONDS if force or first else 0.05
        with self.catalog.lock, speaking(self.settings.language), suppress(TimeoutError):
            if self.transaction:
                return
            try:
                self._look(wait)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise StorageError("store.no_cache", path=self.cache, cause=error) from error
                self.catalog.reset()
                self._look(wait)

    def _look(self, wait: float) -> None:
        if self.catalog.reopen_if_replaced():
            places.cache_folder(self.root)
        if commit.interrupted(self.root):
            # A vault that cannot be written can still be read. The next writer names the cause.
            with suppress(PermissionError), self._lock.acquire(timeout=wait):
                commit.recover(self.root)
        if stale := scan.stale_files(self.root, self.catalog):
            with self.catalog.writing(wait):
                scan.read_in(self.root, self.catalog, stale, self.now().tzinfo)
        self._looked = time.monotonic()

    def rebuild(self) -> None:
        """Throw the catalog away and read every file again."""
        self.catalog.reset()
        self.refresh(force=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other writer out, as a backup must. Never held across a host call or embedding."""
        with ExitStack() as held:
            try:
                make_folder(self.root / layout.OWN)
                held.enter_context(self._lock.acquire(timeout=WAIT_SECONDS, poll_interval=0.002))
                if commit.interrupted(self.root):
                    self._looked = float("-inf")
                commit.recover(self.root)
            except TimeoutError:
                raise StorageError("store.busy", seconds=WAIT_SECONDS) from None
            except OSError as error:
                raise StorageError("store.write_failed", cause=error) from error
            yield

    @contextmanager
    def change(self, actor: Actor, persona: str, op: str) -> Iterator[Transaction]:
        """The one way to write. A nested use joins the outer one, so operations compose into one change."""
        with self.catalog.lock:
            if self.transaction:
                yield self.transaction
                return
            self._prepare()
            deleted = not (self.root / layout.OWN).exists()
            with self.locked():
                if deleted:
                    self._create()
                self.refresh(force=deleted or self._fell_behind())
                committed = False
                try:
                    with self.catalog.writing():
                        now = self.now()
                        transaction = Transaction(self.root, self.catalog, self.settings, now, actor, persona, op)
                        self.transaction = transaction
                        yield transaction
                        transaction.commit(self.device)
                        committed = self.changed = True
                except (sqlite3.OperationalError, OSError) as error:
                    # The files are the truth: once they are written, a full cache disk is no failure.
                    self._looked = float("-inf")
                    if not committed:
                        raise StorageError("store.write_failed", cause=error) from error
                finally:
                    self.transaction = None
            self._read_settings()
        for task in transaction.afterwards:
            task()

    def _prepare(self) -> None:
        """What `before_change` itself changes does not call it again."""
        hook, self.before_change = self.before_change, lambda: None
        try:
            self.refresh()
            hook()
        finally:
            self.before_change = hook

    def _fell_behind(self) -> bool:
        """Whether a writer was killed after it changed the files and before it told the catalog."""
        prefix = f"{layout.JOURNAL}/{self.device}/"
        latest = "SELECT path, signature FROM files WHERE stem > ? AND stem < ? ORDER BY stem DESC, part DESC LIMIT 1"
        found = self.catalog.rows(latest, prefix, prefix + "~")
        return any(signature_of(self.root / path) != signature for path, signature in found)

    def close(self) -> None:
        self.catalog.close()

"""A background thread that exists only while there is work, and gives way to turns."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Worker:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._wanted = False
        self._turns = 0
        self.stopped = False

    def wake(self) -> None:
        """Have `work` run once more, from its beginning."""
        with self._changed:
            self._wanted = True
            if not self._thread and not self.stopped:
                self._thread = threading.Thread(target=self._run, name="nianlun-search", daemon=True)
                # A thread that is inside the encoder when Python exits would crash the process.
                atexit.register(self.stop)
                self._thread.start()

    def _run(self) -> None:
        while True:
            with self._changed:
                if self.stopped or not self._wanted:
                    self._thread = None
                    atexit.unregister(self.stop)
                    return
                self._wanted = False
            try:
                self._work()
            # The next turn wakes it again. The error's own text might quote a memory.
            except Exception as error:
                logging.getLogger(__name__).warning("Indexing in the background failed: %s", type(error).__name__)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Somebody is waiting for an answer."""
        with self._changed:
            self._turns += 1
        try:
            yield
        finally:
            with self._changed:
                self._turns -= 1
                self._changed.notify_all()

    def give_way(self) -> bool:
        """Wait until nobody is. False if the work should end."""
        with self._changed:
            self._changed.wait_for(lambda: self.stopped or not self._turns)
            return not self.stopped

    def stop(self) -> None:
        with self._changed:
            self.stopped, thread = True, self._thread
            self._changed.notify_all()
        if thread:
            thread.join()

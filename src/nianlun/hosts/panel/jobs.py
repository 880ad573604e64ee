"""Long actions run in a thread of their own while the page asks how far they are."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

from nianlun.model.errors import NotFound

Progress = Callable[[int, int], None]
Reply = dict[str, Any]


@dataclass(slots=True)
class _Job:
    reply: Future[Reply] = field(default_factory=Future)
    done: int = 0
    total: int = 0

    def run(self, work: Callable[[Progress], Reply]) -> None:
        try:
            self.reply.set_result(work(self._advance))
        except Exception as error:
            self.reply.set_exception(error)

    def _advance(self, done: int, total: int) -> None:
        self.done, self.total = done, total


_jobs: dict[str, _Job] = {}


def start(work: Callable[[Progress], Reply]) -> Reply:
    id, job = secrets.token_urlsafe(12), _Job()
    _jobs[id] = job
    threading.Thread(target=copy_context().run, args=[job.run, work], name="nianlun-panel-job", daemon=True).start()
    return {"job": id, "done": 0, "total": 0}


def report(id: str) -> Reply:
    """The progress, or once, the job's reply or its error."""
    if not (job := _jobs.get(id)):
        raise NotFound("panel.no_job")
    if not job.reply.done():
        return {"job": id, "done": job.done, "total": job.total}
    _jobs.pop(id, None)
    return job.reply.result()

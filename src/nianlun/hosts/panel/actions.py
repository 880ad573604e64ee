"""What a form may ask for, and the reply that the page shows."""

from typing import Any

from flask import get_template_attribute

from nianlun.features.proposals import Saved
from nianlun.hosts.panel import jobs
from nianlun.hosts.panel.deeds import did
from nianlun.hosts.panel.desk import OWNER, Desk
from nianlun.hosts.panel.jobs import Progress, Reply
from nianlun.hosts.panel.wording import known, plain, word
from nianlun.model.errors import BadInput, NotFound, Refused

# None of these takes a path outside the vault.
_QUICK = frozenset({
    "remember", "revise", "archive", "restore", "link", "unlink", "undo", "settings.set",
    "core.retire", "core.tidy", "promise.settle", "promise.extend",
    "inbox.accept", "inbox.reject", "conflict.resolve",
    "persona.create", "persona.edit", "persona.switch", "persona.rollback", "persona.share", "persona.unshare",
    "persona.remove", "persona.restore", "preset.apply", "preset.add", "preset.remove",
    "anchor.write", "anchor.retract", "guide.write", "guide.reset", "page.restore",
    "skill.save", "skill.always", "skill.rollback", "skill.archive",
    "note.evict", "judgment.settle", "private.write", "private.delete", "context.try",
})  # fmt: skip
_SLOW = frozenset({
    "erase.preview", "erase", "erase.page", "erase.persona", "backup.create", "backup.restore",
    "doctor", "dream", "mirror.sync",
    # Only these go outside the vault, to what the owner picks on the Data page.
    "import", "import.preview", "export", "vault.move", "encoder.fetch",
})  # fmt: skip
# Their results are laid out by a macro of reports.html.
_REPORTS = frozenset({"import", "import.preview", "export", "vault.move", "doctor", "context.try", "erase.preview"})
# Their own messages say more than that it was done.
_TELLING = frozenset({"core.tidy", "dream", "mirror.sync", "encoder.fetch"})
_OURS = ("panel", "import")


def act(desk: Desk, action: str, arguments: object) -> Reply:
    if not isinstance(arguments, dict):
        raise BadInput("panel.bad_address")
    if action == "open_folder":
        return _open_folder(desk)
    if action == "preset.export":
        return {"file": {"name": f"{desk.persona}.md", "text": desk.ask("preset.export").text}}
    if action in _SLOW:
        return jobs.start(lambda progress: _run(desk, action, arguments, progress))
    if action in _QUICK:
        return _run(desk, action, arguments, lambda done, total: None)
    raise NotFound("panel.bad_address")


def _run(desk: Desk, action: str, arguments: dict[str, Any], progress: Progress) -> Reply:
    before = {row.id for row in desk.ask("history", limit=1)}
    result = desk.vault.perform(action, arguments, actor=OWNER, persona=desk.persona, progress=progress)
    if isinstance(result, Saved) and result.status == "refused":
        raise Refused("panel.as_told", message=result.message)
    if action in _REPORTS:
        return {"html": get_template_attribute("reports.html", action.replace(".", "_") + "_report")(desk, result)}
    made = [row for row in desk.ask("history", limit=1) if row.id not in before and row.via in _OURS]
    undo = made[0].id if made and made[0].undoable and action != "undo" else None
    return {"message": _message(desk, action, result), "undo": undo}


def _message(desk: Desk, action: str, result: Any) -> str:
    """Most operations word their reply for the model or the terminal, so the panel has words of its own."""
    if action == "dream" and result.change:
        return did(action)
    if action in _TELLING:
        return plain(desk, result.message)
    return (known(f"saved_{result.status}") if isinstance(result, Saved) else "") or did(action)


def _open_folder(desk: Desk) -> Reply:
    import typer

    if typer.launch(str(desk.vault.path)):
        raise NotFound("panel.cannot_open")
    return {"message": word("opened")}

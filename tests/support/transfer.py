"""Looking at what an import or an export left."""

from support.vaults import every_byte


def entries(vault, persona=None):
    """Every entry in every state, by its text."""
    rows = vault.engine.store.catalog.where("persona = ?", persona or vault.run("settings.list")["persona"])
    return {row.entry.text: row.entry for row in rows if row.entry.kind != "proposal"}


def owners_files(vault):
    files = every_byte(vault.path).items()
    return {path.relative_to(vault.path).as_posix(): data for path, data in files if ".nianlun" not in path.parts}


def places(notes):
    return [(note.file, note.line) for note in notes]


def is_accounted_for(report):
    settled = report.saved + report.pending + report.duplicates + report.already
    return report.records == settled + len(report.skipped) + len(report.left_out)

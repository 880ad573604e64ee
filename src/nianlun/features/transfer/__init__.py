"""Memory in and out: an importer for each format, one path that stores what they yield, and export."""

from nianlun.features.transfer import exporting, importing

__all__ = ["exporting", "importing"]

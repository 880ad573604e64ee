"""The importers. Each turns its format into drafts, and touches neither the vault nor its source."""

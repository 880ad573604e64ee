"""A one-way copy of the vault in a SiYuan notebook."""

from nianlun.features.mirror.operations import MirrorStatus, mirror_status, sync_if_due
from nianlun.features.mirror.tree import stays_home

__all__ = ["MirrorStatus", "mirror_status", "stays_home", "sync_if_due"]

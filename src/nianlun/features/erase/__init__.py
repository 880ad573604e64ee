"""Erasure, the only real deletion."""

from nianlun.features.erase import operations
from nianlun.features.erase.purge import catch_up, pending, sweep

__all__ = ["catch_up", "operations", "pending", "sweep"]

"""Erasure, the only real deletion."""

from nianlun.features.erase import operations
from nianlun.features.erase.purge import finish_pending, pending, sweep

__all__ = ["finish_pending", "operations", "pending", "sweep"]

"""Erasure, the only real deletion."""

from nianlun.features.erase import operations
from nianlun.features.erase.purge import sweep

__all__ = ["operations", "sweep"]

"""The night run. A model proposes; the engine checks the plan and applies it through the gate, as one change."""

from nianlun.features.night import operations, retirement
from nianlun.features.night.operations import NightStatus, night_status
from nianlun.features.night.state import forget

__all__ = ["NightStatus", "forget", "night_status", "operations", "retirement"]

"""The contents of `nianlun.toml`. Each setting is described in `words/setting.toml`."""

import re
import unicodedata
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from nianlun.model.words import Language, say

FORMAT = 1
DEFAULT_PERSONA = "default"

Mode = Literal["auto", "review", "manual"]
Count = Annotated[int, Field(ge=0)]
Days = Annotated[int, Field(ge=1)]


def _pattern(text: str) -> str:
    try:
        matches_nothing = re.fullmatch(text, "")
    except re.error as error:
        raise ValueError(say("operation.bad_pattern", cause=error)) from error
    if matches_nothing:
        raise ValueError(say("operation.empty_pattern"))
    return text


def _zone(name: str) -> str:
    try:
        return name and ZoneInfo(name).key
    except (ZoneInfoNotFoundError, OSError, ValueError) as error:
        raise ValueError(say("operation.bad_zone")) from error


def _clock(text: str) -> str:
    """A Chinese keyboard gives a full-width colon."""
    text = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", text):
        raise ValueError(say("operation.bad_clock"))
    return text


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ContextSettings(Section):
    snapshot: Count = 4000
    related: Count = 900
    changes: Count = 1200
    ceiling: Count = 24_000
    persona: Count = 3000
    rules: Count = 3000
    skills: Count = 6000
    index: Count = 1500


class CoreSettings(Section):
    lines: Days = 60
    line_chars: Days = 200
    keep: Count = 30
    unasked: Literal["never", "summary", "always"] = "summary"


class HalfLives(Section):
    topic: Days = 30
    fact: Days = 90
    project: Days = 180
    user: Days = 365
    lesson: Days = 365


class NightSettings(Section):
    at: Annotated[str, AfterValidator(_clock)] = "23:30"
    device: str = ""
    tokens: Count = 100_000
    endpoint: str = ""
    model: str = ""
    key_variable: str = "NIANLUN_MODEL_KEY"


class MirrorSettings(Section):
    on: bool = False
    url: str = "http://127.0.0.1:6806"
    notebook: str = ""
    token_variable: str = "SIYUAN_TOKEN"
    private: bool = False


class DshSettings(Section):
    only_presets: tuple[str, ...] = ()
    skip_presets: tuple[str, ...] = ()
    card: bool = True


class Settings(Section):
    format: int = FORMAT
    language: Language = "zh"
    zone: Annotated[str, AfterValidator(_zone)] = ""
    persona: str = DEFAULT_PERSONA
    mode: Mode = "auto"
    keep_conversations: bool = False
    secret_patterns: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    undo_days: Days = 30
    snapshots: Count = 7
    quota_mb: Days = 2048
    context: ContextSettings = Field(default_factory=ContextSettings)
    core: CoreSettings = Field(default_factory=CoreSettings)
    half_life: HalfLives = Field(default_factory=HalfLives)
    night: NightSettings = Field(default_factory=NightSettings)
    mirror: MirrorSettings = Field(default_factory=MirrorSettings)
    dsh: DshSettings = Field(default_factory=DshSettings)

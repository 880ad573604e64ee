"""Regular expressions for text that mixes Chinese and English."""

import re
from functools import cache


@cache
def regex(source: str, flags: int = re.ASCII) -> re.Pattern[str]:
    """Compiled on first use, which keeps start-up quick. Chinese has no spaces, so only ASCII makes a word."""
    return re.compile(source, flags)

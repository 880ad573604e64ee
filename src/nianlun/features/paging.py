"""The parameters by which an operation gives a long list or text in parts."""

from typing import Annotated

from pydantic import Field

# Bounded, since SQLite and slices overflow on a larger number.
Limit = Annotated[int, Field(ge=1, le=10**9)]
Offset = Annotated[int, Field(ge=0, le=10**9)]

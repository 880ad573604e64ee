"""The knowledge graph of MCP's reference memory server: entities with observations, and relations."""

from collections.abc import Iterator
from datetime import datetime

from nianlun.features.transfer.drafts import Draft, Memory, Place
from nianlun.features.transfer.reading import Converter, Record, required, strings, words
from nianlun.model.errors import BadInput


def converter(at: datetime) -> Converter:
    """The graph has no dates, so everything gets `at`."""

    def convert(place: Place, found: Record) -> Iterator[Draft]:
        if found.get("type") == "entity":
            name, sort = required(found, "name"), words(found, "entityType")
            # An observation names no subject, and without one it would contradict those of other entities.
            for observation in strings(found.get("observations")) or [sort]:
                text = f"{name}: {observation}" if observation else name
                yield Memory(place, f"entity:{name}", "fact", text, at, {"tags": strings(sort)})
        elif found.get("type") == "relation":
            ends = required(found, "from"), required(found, "to")
            text = f"{ends[0]} {required(found, 'relationType').replace('_', ' ')} {ends[1]}"
            links = [("similar", f"entity:{end}") for end in ends]
            yield Memory(place, "relation", "fact", text, at, {"links": links})
        else:
            raise BadInput("transfer.no_field", field="type")

    return convert

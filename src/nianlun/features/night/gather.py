"""Gathering: the unread words of each chat, masked and cut into parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from nianlun.features.call import Call
from nianlun.features.chats import ChatState
from nianlun.features.night.model import endpoint_route, estimate
from nianlun.features.night.progress import Place, Progress, Reading
from nianlun.features.night.withheld import Withholding
from nianlun.model.host import Message, Route, Transcript

# The message that opens a chat is typed a moment before Nianlun hears of the chat.
_FIRST_MESSAGE_SECONDS = 60
# A message can reach the host's log some time after its stamp.
_LATE_SECONDS = 3600
# A log that is missing for longer than this was deleted, or is beyond repair.
_MISSING_DAYS = 14
# Places count pieces, so these sizes are part of the progress file's format.
_PIECE = r"(?s).{1,1000}(?:\Z|(?<=[\n。！？])|(?<=[.!?] ))|.{1000}"
_CHARS = {"user": 30_000, "assistant": 900}
_PART_TOKENS = 6000


@dataclass(frozen=True, slots=True)
class Piece:
    message: Message
    route: Route | None
    place: Place


@dataclass(frozen=True, slots=True)
class Part:
    """One batch for the model."""

    route: Route | None
    messages: tuple[Message, ...]
    end: Place

    def said_by(self, role: str) -> tuple[str, ...]:
        return tuple(message.text for message in self.messages if message.role == role)


@dataclass
class Backlog:
    """What is unread of one chat."""

    chat: ChatState
    places: dict[str, Place]
    end: Place
    parts: list[Part] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def advance(self) -> None:
        """The first part is done with."""
        part = self.parts.pop(0)
        self.places[self.chat.id] = part.end if self.parts else self.end


class Gathering:
    def __init__(
        self, call: Call, progress: Progress, room: Callable[[int], int], skipped: Sequence[tuple[float, float]]
    ) -> None:
        self._call, self._progress, self._room = call, progress, room(_PART_TOKENS)
        self._skipped, self._withholding = skipped, Withholding(call)
        self._earlier_gathered = False
        self._latest: list[tuple[Reading, float]] = []
        self.backlogs: list[Backlog] = []
        # For each chat whose log the host did not give, the time from which it is unread.
        self.missing: list[float] = []

    def from_host(self) -> None:
        reading, call = self._progress.transcripts, self._call
        connected = call.engine.chats.value("SELECT min(began) FROM chats")
        if call.host.keeps_transcripts and connected is not None:
            since = max(reading.since, connected - _FIRST_MESSAGE_SECONDS - 1)
            transcripts = call.host.transcripts(datetime.fromtimestamp(since, UTC))
            self._take(reading, transcripts)
            given = {transcript.chat for transcript in transcripts}
            lately = max(since + _FIRST_MESSAGE_SECONDS, (call.now() - timedelta(_MISSING_DAYS)).timestamp())
            self.missing = [start for chat, start in self._gone_on(lately).items() if chat not in given]

    def from_vault(self) -> None:
        """Kept conversations go to the owner's endpoint, so those of a host with its own providers stay out."""
        reading, chats = self._progress.kept, self._call.engine.chats
        kept = self._kept(reading.since, "AND json_extract(meta, '$.by') != 'import'")
        self._take(reading, [one for one in kept if (chat := chats.find(one.chat)) and not chat.transcribed])

    def from_earlier(self) -> None:
        """What Nianlun did not witness, since the owner asked: it goes to the active persona."""
        call = self._call
        if not self._progress.asked:
            return
        first, last = self._progress.asked
        found = self._kept(first, "AND json_extract(meta, '$.by') = 'import'", [call.persona])
        if call.host.keeps_transcripts:
            found += call.host.transcripts(datetime.fromtimestamp(first, UTC))
        for id, transcripts in _by_chat(found).items():
            chat = call.engine.chats.find(id)
            end = min(last, chat.began - _FIRST_MESSAGE_SECONDS) if chat else last
            self._add(chat or ChatState(id, call.persona), self._progress.earlier, transcripts, first, end)
        elsewhere = not call.host.keeps_transcripts and call.engine.chats.value("SELECT max(transcribed) FROM chats")
        self._earlier_gathered = not elsewhere

    def held_elsewhere(self) -> int:
        """How many chats went on since their host last ran the night, when this is not that host."""
        return 0 if self._call.host.keeps_transcripts else len(self._gone_on(self._progress.transcripts.since))

    def _gone_on(self, after: float) -> dict[str, float]:
        """The host's chats that had a turn after this time and past their place, and from when each is unread."""
        recent = "SELECT id, at, began FROM chats WHERE at > ? AND turn AND transcribed AND NOT ever_muted"
        found = {}
        for id, at, began in self._call.engine.chats.rows(recent, after):
            if at > (place := self._progress.transcripts.places.get(id, (0, 0))[0]):
                found[id] = max(place, began - _FIRST_MESSAGE_SECONDS) - 1
        return found

    def settle(self) -> None:
        """Move each reading up to what is still unread, and forget the places behind it."""
        for reading, latest in self._latest:
            unread = [
                backlog.parts[0] for backlog in self.backlogs if backlog.parts and backlog.places is reading.places
            ]
            read = [latest - _LATE_SECONDS, *(part.messages[0].at.timestamp() - 1 for part in unread)]
            read += self.missing if reading is self._progress.transcripts else ()
            reading.since = max(reading.since, min(read))
            reading.places = {chat: place for chat, place in reading.places.items() if place[0] >= reading.since}
        earlier = [backlog for backlog in self.backlogs if backlog.places is self._progress.earlier]
        if self._earlier_gathered and not any(backlog.parts for backlog in earlier):
            self._progress.asked = None

    def _kept(self, since: float, condition: str, personas: Sequence[str] = ()) -> list[Transcript]:
        call, found = self._call, defaultdict(list)
        query = f"persona = ? AND kind = 'conversation' AND state = 'active' AND at > ? {condition} ORDER BY at, n"
        for persona in personas or call.store.personas():
            for row in call.catalog.where(query, persona, since):
                entry = row.entry
                is_user = (entry.speaker or "").lower() in ("user", "human", "用户")
                message = Message("user" if is_user else "assistant", entry.text, entry.at, entry.turn)
                found[entry.chat or f"{persona} {entry.day}"].append(message)
        return [Transcript(chat, endpoint_route(call), tuple(messages)) for chat, messages in found.items()]

    def _take(self, reading: Reading, transcripts: Sequence[Transcript]) -> None:
        times = [message.at.timestamp() for transcript in transcripts for message in transcript.messages]
        self._latest.append((reading, min(max(times, default=0), self._call.now().timestamp())))
        for id, ones in _by_chat(transcripts).items():
            if chat := self._call.engine.chats.find(id):
                self._add(chat, reading.places, ones, max(reading.since, chat.began - _FIRST_MESSAGE_SECONDS))

    def _add(
        self,
        chat: ChatState,
        places: dict[str, Place],
        transcripts: Sequence[Transcript],
        first: float,
        last: float = float("inf"),
    ) -> None:
        if chat.ever_muted or chat.persona not in self._call.store.personas():
            return
        place = places.get(chat.id, (0, 0))
        said = [(message, transcript.route) for transcript in transcripts for message in transcript.messages]
        said = [pair for pair in said if first < (at := pair[0].at.timestamp()) <= last and at >= place[0]]
        said.sort(key=lambda pair: pair[0].at)
        pieces = [piece for piece in self._pieces(said) if piece.place > place]
        if not pieces:
            return
        backlog = Backlog(chat, places, pieces[-1].place)
        exchanges = _exchanges(pieces)
        hidden = self._withholding.hidden(chat, [one[0].message for one in exchanges])
        backlog.left_out["withheld"] = sum(hidden)
        shown = [exchange for exchange, hide in zip(exchanges, hidden, strict=True) if not hide]
        shown = [one for one in shown if not any(start <= one[0].place[0] < end for start, end in self._skipped)]
        backlog.parts = [part for part in _parts(shown, self._room) if part.said_by("user")]
        if not backlog.parts:
            places[chat.id] = backlog.end
        self.backlogs.append(backlog)

    def _pieces(self, said: Iterable[tuple[Message, Route | None]]) -> Iterator[Piece]:
        numbers: Counter[float] = Counter()
        zone = self._call.now().tzinfo
        for message, route in said:
            # Masked before it is cut, which could part a secret from what gives it away.
            text, most = self._call.mask(message.text).strip(), _CHARS[message.role]
            if len(text) > most:
                text = f"{text[: most * 2 // 3]}\n…\n{text[-most // 3 :]}"
            at = message.at.timestamp()
            for piece in re.findall(_PIECE, text):
                numbers[at] += 1
                yield Piece(replace(message, text=piece, at=message.at.astimezone(zone)), route, (at, numbers[at]))


def _by_chat(transcripts: Iterable[Transcript]) -> dict[str, list[Transcript]]:
    found = defaultdict(list)
    for transcript in transcripts:
        found[transcript.chat].append(transcript)
    return found


def _exchanges(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Each piece of the user's with the last reply to it: the ones before are an agent's remarks on its way."""
    found: list[list[Piece]] = []
    for piece in pieces:
        if piece.message.role == "user" or not found or piece.route != found[-1][0].route:
            found.append([piece])
        else:
            found[-1][1:] = [piece]
    return found


def _parts(exchanges: Iterable[Sequence[Piece]], room: int) -> Iterator[Part]:
    pieces: list[Piece] = []
    size = 0
    for exchange in exchanges:
        more = sum(estimate(piece.message.text) + 20 for piece in exchange)
        if pieces and (size + more > room or exchange[0].route != pieces[0].route):
            yield _part(pieces)
            pieces, size = [], 0
        pieces += exchange
        size += more
    if pieces:
        yield _part(pieces)


def _part(pieces: Sequence[Piece]) -> Part:
    return Part(pieces[0].route, tuple(piece.message for piece in pieces), pieces[-1].place)

"""Asking a model, within the day's cap. No transaction is open meanwhile."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from nianlun.features import remote
from nianlun.features.call import Call
from nianlun.features.night.answers import Answer, Waits, parse
from nianlun.features.night.plan import Plan
from nianlun.features.night.state import State
from nianlun.language.shorten import one_line
from nianlun.model.entry import digest, to_json
from nianlun.model.errors import NianlunError
from nianlun.model.host import Completion, Route
from nianlun.model.settings import NightSettings
from nianlun.model.words import say

Result = TypeVar("Result")
_ANSWER_TOKENS = 4000
_LEAST_ANSWER_TOKENS = 800
_FAILURES_IN_A_ROW = 3
_SECONDS = 300
# No host's provider can have this name.
_ENDPOINT = "\0endpoint"


def endpoint_route(call: Call) -> Route | None:
    night = call.settings.night
    return Route(_ENDPOINT, night.model) if night.endpoint.strip() and night.model else None


def estimate(text: str) -> int:
    """On the high side for Chinese and for English."""
    return len(text.encode("utf-8", "replace")) // 3 + 1


class Model:
    def __init__(self, call: Call, state: State) -> None:
        self._call, self._state = call, state
        self._failures: Counter[Route] = Counter()
        # For work on memories. A chat goes only to the route that it was held with.
        self.own = call.host.default_route() or endpoint_route(call)
        self.worked: set[Route] = set()
        # What the provider said when it last failed.
        self.cause = ""

    def room(self, most: int) -> int:
        """How many tokens one request's material may take, so that even a small cap lets some work through."""
        return min(most, self._call.settings.night.tokens // 4)

    def ask(
        self,
        plan: Plan,
        route: Route | None,
        task: str,
        material: Mapping[str, object],
        keys: Collection[str],
        read: Callable[[Answer], Result],
    ) -> Result:
        """`read` checks the answer, and may raise `Waits` as this does. As JSON, the material stays text."""
        if route is None:
            raise Waits("no_model")
        system, prompt = say(f"night.task_{task}"), to_json(material).encode("utf-8", "replace").decode()
        key = digest(f"{route}\0{system}\0{prompt}", 32)
        text = self._state.answer(key) or self._complete(plan, route, system, prompt)
        try:
            result = read(parse(text, keys))
        except Waits:
            self._failures[route] += 1
            raise
        self._state.keep_answer(key, self._call.mask(text))
        self._failures[route] = 0
        self.worked.add(route)
        plan.answers += 1
        return result

    def _complete(self, plan: Plan, route: Route, system: str, prompt: str) -> str:
        if self._failures[route] >= _FAILURES_IN_A_ROW:
            raise Waits("model_down")
        today, asking = self._call.now().date(), estimate(system + prompt)
        most = min(_ANSWER_TOKENS, self._call.settings.night.tokens - self._state.spent(today, today) - asking)
        if most < _LEAST_ANSWER_TOKENS:
            raise Waits("cap")
        # Booked first, so that being killed in every call is no way round the cap.
        self._state.spend(today, asking + most)
        try:
            if route.provider == _ENDPOINT:
                answer = _from_endpoint(self._call.settings.night, system, prompt, most)
            else:
                answer = self._call.host.complete(route, system, prompt, most)
        except (NianlunError, OSError) as error:
            answer = Completion("", 0, str(error) or type(error).__name__)
        tokens = max(answer.tokens, 0) or (asking + estimate(answer.text) if answer.text else 0)
        self._state.spend(today, tokens - asking - most)
        plan.tokens += tokens
        if answer.failure:
            self._failures[route] += 1
            self.cause = one_line(self._call.mask(answer.failure), 200)
            raise Waits("failed")
        return answer.text.encode("utf-8", "replace").decode()


def _from_endpoint(night: NightSettings, system: str, prompt: str, most: int) -> Completion:
    """A failure names no more than the status, since an error's body may repeat the key."""
    import httpx

    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    body = {"model": night.model, "messages": messages}
    base = night.endpoint.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        with remote.connect(base, "Bearer", night.key_variable, _SECONDS) as client:
            response = client.post("chat/completions", json={**body, "max_tokens": most})
            # OpenAI's reasoning models take the limit under another name, which other servers ignore.
            if response.status_code == 400 and "max_completion_tokens" in response.text:
                response = client.post("chat/completions", json={**body, "max_completion_tokens": most})
    except httpx.HTTPError as error:
        return Completion("", 0, say("night.no_connection", cause=type(error).__name__))
    if not response.is_success:
        key = "night.bad_key" if response.status_code in (401, 403) else "night.http"
        return Completion("", 0, say(key, status=response.status_code))
    try:
        reply = response.json()
        choice = reply["choices"][0]
        tokens = int((reply.get("usage") or {}).get("total_tokens") or 0)
        cut_off = choice.get("finish_reason") == "length"
        content = choice["message"]["content"] or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        return Completion(text, tokens, say("night.cut_off") * cut_off)
    except (ValueError, LookupError, TypeError, AttributeError):
        return Completion("", 0, say("night.not_a_completion"))

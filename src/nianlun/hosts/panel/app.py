"""The web app. It has one route, as DSH allows no more; the query picks a page, an asset or an action."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from flask import Flask, Response, jsonify, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.test import EnvironBuilder, run_wsgi_app

from nianlun.api.vault import Vault
from nianlun.features.call import Call
from nianlun.hosts.crashes import log_crash
from nianlun.hosts.panel import actions, deeds, jobs, wording
from nianlun.hosts.panel.desk import Desk
from nianlun.hosts.panel.views import NAVIGATION, PAGES, frame
from nianlun.model import limits
from nianlun.model.errors import Changed, NianlunError, NotFound
from nianlun.model.words import language, say, speaking
from nianlun.search.search import Scope

# The key under which whoever checked the login hands over the vault.
VAULT = "nianlun.vault"
_ASSETS = {"panel.css": "text/css", "panel.js": "text/javascript", "icon.svg": "image/svg+xml"}
# Each language and a date, as each has tables of its own to load.
_ANY_QUESTION = "上周五的咖啡 coffee last May"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # A page in the browser's cache would outlive an erasure.
    "Cache-Control": "no-store",
}


@cache
def application() -> Flask:
    app = Flask(__name__, static_folder=None)
    # Room for the longest page, at four bytes a character.
    app.config["MAX_CONTENT_LENGTH"] = 5 * limits.PAGE_CHARS
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(wording.GLOBALS, navigation=NAVIGATION, language=language)
    app.jinja_env.filters.update(wording.FILTERS)
    app.add_url_rule("/", view_func=_respond, methods=["GET", "POST"], provide_automatic_options=False)
    app.after_request(_protect)
    return app


def answer(
    vault: Vault, method: str, target: str, headers: Mapping[str, str], body: bytes
) -> tuple[int, dict[str, str], bytes]:
    builder = EnvironBuilder(method=method, query_string=target.removeprefix("?"), headers=headers.items(), data=body)
    chunks, status, sent = run_wsgi_app(application(), {**builder.get_environ(), VAULT: vault}, buffered=True)
    return int(status[:3]), dict(sent), b"".join(chunks)


def warm(vault: Vault) -> None:
    """The first page comes first. Nothing is written, and no memory counts as used."""
    try:
        answer(vault, "GET", "", {}, b"")
        vault.serve(lambda call: call.engine.search.find(call.persona, _ANY_QUESTION, Scope(), 1, wait=False))
        templates = application().jinja_env
        for name in templates.list_templates():
            templates.get_template(name)
    except Exception as error:
        log_crash("panel.warm", error)


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _respond() -> Response:
    vault: Vault = request.environ[VAULT]
    if (asset := request.args.get("asset")) in _ASSETS:
        return Response((Path(__file__).with_name("static") / asset).read_bytes(), mimetype=_ASSETS[asset])
    desk = None
    with speaking(vault.engine.store.settings.language):
        try:
            # Answered without the vault, which the job may be holding.
            if "job" in request.args:
                return jsonify(jobs.report(request.args["job"]))
            desk = vault.serve(lambda call: _desk(vault, call))
            return _dispatch(desk)
        except NianlunError as error:
            status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Changed) else 400
            return _failure(wording.plain(desk, str(error)) if desk else str(error), status)
        except HTTPException as error:
            return _failure(say("panel.too_large" if error.code == 413 else "panel.bad_address"), error.code or 400)
        except Exception as error:
            log_crash("panel", error)
            return _failure(say("panel.crashed"), 500)


def _desk(vault: Vault, call: Call) -> Desk:
    persona = request.args.get("persona") or call.persona
    if persona != call.persona and persona not in call.store.personas():
        raise NotFound("panel.no_persona")
    return Desk(vault, request.args.to_dict(), persona, call.settings, call.now().date())


def _dispatch(desk: Desk) -> Response:
    with speaking(desk.settings.language):
        if request.method == "POST":
            if _is_cross_site():
                return _failure(say("panel.cross_site"), 403)
            return jsonify(actions.act(desk, request.args.get("do", ""), request.get_json()))
        if "card" in request.args:
            return jsonify(deeds.card(desk))
        page = request.args.get("page", "overview")
        if page not in PAGES or "asset" in request.args:
            raise NotFound("panel.bad_address")
        return Response(render_template(f"{page}.html", **frame(desk), page=page, **PAGES[page](desk)))


def _is_cross_site() -> bool:
    """Another site can add our header only after a preflight, which is never granted."""
    return "X-Nianlun" not in request.headers or request.headers.get("Sec-Fetch-Site") in {"cross-site", "same-site"}


def _failure(message: str, status: int) -> Response:
    as_data = request.method == "POST" or "card" in request.args or "job" in request.args
    response = jsonify(error=message) if as_data else Response(render_template("failure.html", message=message))
    response.status_code = status
    return response

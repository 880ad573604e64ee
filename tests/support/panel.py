"""Asking the panel without a browser, as DSH does."""

import json
import re
from html import unescape
from urllib.parse import urlencode

from nianlun.hosts import panel

OURS = {"content-type": "application/json", "x-nianlun": "1"}


def get(vault, **query):
    status, _, body = panel.forward(vault, "GET", urlencode(query), {}, b"")
    return status, body.decode()


def post(vault, do, arguments, headers=OURS, **query):
    status, _, body = panel.forward(
        vault, "POST", urlencode({"do": do, **query}), headers, json.dumps(arguments).encode()
    )
    return status, json.loads(body)


def card(vault, chat, turn):
    return json.loads(get(vault, card=chat, turn=turn)[1])["rows"]


def visible(html):
    return unescape(re.sub(r"<[^>]*>", " ", html))


def links(html):
    return {unescape(link) for link in re.findall(r'href="(\?page=[^"#]*)', html)}

"""Finding keys, tokens, private keys and passwords in text.

Every repetition here is bounded, or possessive and entered only at the start of a run, so the time is linear.
"""

import re
from collections.abc import Iterator, Sequence

from nianlun.language.patterns import regex
from nianlun.model.words import say

MASK = "[***]"

_SHAPES = (
    r"(?<![A-Za-z0-9])(?=[a-zA-Z])(?P<key>"
    r"(?:gh[pousr]|hf|npm|gsk|r8|whsec|ntn|shpat|dop_v1|lin_api|[sr]k_(?:live|test))_[A-Za-z0-9]{16,}+"
    r"|(?:github_pat_|glpat-|xox[abeprs]-|xapp-\d|ya29\.|pypi-Ag|GOCSPX-|AGE-SECRET-KEY-|dckr_pat_)[\w-]{10,}+"
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}+|LTAI[A-Za-z0-9]{12,}+|AKID[A-Za-z0-9]{13,}+"
    r"|SG\.[\w-]{16,40}\.[\w-]{16,}+|(?<![_-])eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*+)"
    r"|(?<![A-Za-z0-9])(?P<maybe>(?:sk|xai|pplx|tvly|nvapi)-[\w-]{16,}+)"
    r"|(?P<private_key>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{8,}+)*+))"
    r"|://[^\s:/@]{0,80}+:(?P<login>[^\s/@]{3,200}+)@"
    r"|(?<![0-9])[0-9]{8,10}:(?P<bot>AA[\w-]{30,}+)"
    r"|(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/|/webhook/send\?key=)"
    r"(?P<hook>[\w/-]{20,}+)"
    r"|(?:[Bb]earer|[Aa]uthorization\W{1,4}(?:Basic|[Tt]oken)) {1,4}(?P<header>[\w.~+/=-]{16,}+)"
    r"|\b(?:mysql(?:dump)? [^\n]{0,80}? -p|sshpass -p ?|curl (?:[^\n]{0,200}? )?(?:-u|--user) [^\s:]{1,80}:)"
    r"(?P<option>[!-~]{4,}+)"
    r"|<[Pp]ass(?:word|wd)>(?P<element>[^<\s]{3,200}+)</"
)
# Cheap to look for, and in every text that the shapes can match.
_SHAPE_HINT = r"[\w.~+/=-]{16}|://|mysql|sshpass|curl |</[Pp]ass|-----"
_PASSWORD_WORDS = r"密[码碼]|口令|pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd?|pin(?: ?code|码|碼)?|(?<=_)pass)"
_KEY_WORDS = (
    r"[密秘私][钥鑰]|令牌|授[权權][码碼]|凭[证据]"
    r"|(?:api|access|secret|private|app|license|account)[ _-]?key|secret|token"
)
_LABEL = (
    # The first letters of the words below: most of a log is passed over without trying each.
    r"(?=[密口秘私令授凭助]|p[awi]|a[pc]|se|pr|li|to|ke)"
    rf"(?:(?P<password>{_PASSWORD_WORDS})|(?P<key>{_KEY_WORDS})|(?<![a-z])key|(?P<seed>助[记記][词詞]|seed phrase))"
    r"(?!(?<=[a-z])[a-z])"
)
_LABEL_HINT = "密|口令|钥|鑰|令牌|授|凭[证据]|助[记記]|pass|pw|pin|key|secret|token|seed"
_OPEN, _CLOSE = "\"'`“‘「『【", "\"'`”’」』】"
_VALUE = r"[!#-&(-_a-~０-９Ａ-Ｚａ-ｚ＠＃＄％＊＿]"
_AFTER_LABEL = (
    r"""["'`*]{0,3}(?: ?[(（][^()（）\n]{1,30}[)）])?"""
    r"(?P<joint>[ \t]{0,8}(?:[:：=＝]{1,2}>?|->|→)"
    r"|(?![错不失重过])[一-龥]{1,6}[:：](?= ?[0-9]{6}(?![0-9]))"
    r"|(?![错不失重过学])[一-龥]{1,8}[,，] ?[都就也]?是(?= ?[!-~]{0,30}[0-9])"
    r"| ?(?:[我就还還也都应该該现在已经經目前一直统一默认初始暂时好像重被给改设設置更新定换換的]{0,8}"
    r"(?:是|[为為]|成|叫|用)|改了[,，]是?)"
    r"了?[ \t]?[:：]?"
    r"|(?: (?:for|of|to|on|at|in)(?: [\w.@'-]{1,40}){1,5}?)?(?: (?:is|was|has been|will be|should be))?(?: now| still)?"
    r"(?: (?:changed|set|reset|updated))?(?: is| was| to| as|'s)(?: now| still| just)?(?![a-z]):?)?"
    rf"[*]{{0,2}}(?P<gap>[\s\u200b-\u200d\u2060\ufeff]{{0,8}})(?:[{_OPEN}](?P<quoted>[^{_CLOSE}\n]{{3,200}})[{_CLOSE}]"
    rf"|(?P<plain>{_VALUE}{{4,}}+|[零〇一二三四五六七八九幺]{{4,}}+|(?<=[是为])[四六八468]个[0-9零一二三四五六七八九]))"
)
_BEFORE_LABEL = rf"[{_CLOSE}]? ?(?:就?是[^!-~，。]{{0,8}}|(?:is|as) (?:my|the|our) (?:\w+ )?)$"
_SPOKEN = r"(?:就?是|[改设設][成为為]了?)[:：]?([一-龥]{4,12})(?=[，。,.！!\n]|$)"
_REMARK = (
    "[的了吗嗎呢吧不没沒在由用和跟与與很太最个個位项項啥谁誰这這那]|什[么麼]|多少|[必选選]填|加密|明文|密文|哈希|随机|隨機|默认|默認|初始"
    "|安全|敏感|[秘机機保]密|隐私|隱私|重要|生日|号码|號碼|手机|手機|名字|拼音|数字|數字|字母|字符|大小写|一[样樣次]|之前|以前|原来"
    "|[错錯]|[登认認验驗][录錄证證]|账|帳|密[码碼]|生成|管理|系统|自动|临时|动态|定期|[强弱]|复杂|简单|小说|电影|一[部本种门]|关键|基础|统一|分配|设置|提供"
)
# 流量密码 is the secret of going viral.
_FIGURATIVE = ("流量", "财富", "財富", "成功", "幸福", "长寿", "健康", "生命", "基因", "文化")
_SEED = r"[ :：是为]{1,3}(?:is:? )?([a-z]{3,8}(?: [a-z]{3,8}){11,23})"
# What stands where a secret would: a mask, a variable, a path, a call, an address.
_STAND_IN = (
    r"(?:[*•●…x]|(?=[ -~])[\W_])+|\[\*\*\*\].*|[$%]\{?[A-Za-z_]+[}%]?|\$[{(].*|\{.*\}|<.*>|<[a-z_]+"
    r"|\[[a-z _]+\]|(?:~|\.{1,2}|[a-z]:)?[/\\].*|\.env.*"
    r"|(?-i:[A-Z]+(?:_[A-Z]+)+)|[a-z_.]+[(\[].*|[a-z_]+(?:\.[a-z_]+)+|https?:.*|your[\w-]*|[a-z]+(?:_[a-z]+)+"
    r"|\d{1,3}[-~]\d{1,3}\+?|\d{4}-\d\d-\d\d|\d+-(?:char|digit|bit|byte)\w*"
    r"|(?:1password|bitwarden|keepass(?:xc)?|lastpass|keychain|vault|[bs]crypt|argon2(?:id)?|pbkdf2|sha-?\d+|md5|aes[\w-]*"
    r"|base64|utf-?8|rsa-?\d*|ed25519|oauth2?|ascii)(?:-[a-z]+)?"
)
_DESCRIPTIONS = frozenset(
    "the this that these those there here what which when where your their same different still always never also "  # noqa: SIM905
    "only just very really quite kept sent shown known unknown given taken written hidden chosen forgotten "
    "stolen broken "
    "lost gone reset set wrong right correct incorrect valid invalid weak strong long short simple complex easy hard "
    "safe unsafe secure insecure empty blank null none true false string text optional mandatory necessary important "
    "private public secret sensitive confidential unique random available unavailable visible plain plaintext fine "
    "good okay ready under inside from with without about over something anything nothing case-sensitive default "
    "temporary login access unlock open work change expire protect enter boolean varchar number integer "
    "required missing".split()
)
_WHERE_KEPT = (
    r" ?(?:位|个字符|天|年|月|里|中|管理|加密|哈希|生成|存"
    r"|算法|编码|格式|字段|类型|提供|设|发|给|的(?![，。\s]|$))"
)


def _loose(source: str) -> re.Pattern[str]:
    return regex(source, re.ASCII | re.IGNORECASE)


def _looks_random(value: str) -> bool:
    """As opposed to words joined by hyphens or dots."""
    parts = regex(r"[A-Za-z0-9]+").findall(value[:400])
    return any(len(part) >= 16 or (len(part) >= 6 and not part.isalpha()) for part in parts)


def _shaped(text: str) -> Iterator[tuple[str, int, int]]:
    for match in regex(_SHAPES).finditer(text):
        name = match.lastgroup or "key"
        value = match[name]
        if name in ("login", "option", "element"):
            if not _loose(_STAND_IN).fullmatch(value) and value.lower() not in ("password", "pass", "pwd"):
                yield "password", *match.span(name)
        elif name not in ("maybe", "header") or (_looks_random(value) and not _loose(_STAND_IN).fullmatch(value)):
            yield "private_key" if name == "private_key" else "key", *match.span(name)


def _password_end(text: str, match: re.Match[str], value: str, end: int) -> int | None:
    """Where the password ends, if this is one and not a remark about one."""
    rest = text[end : end + 120]
    wordlike = bool(_loose(r"[a-z]+(?:-[a-z]+)?").fullmatch(value))
    if match["quoted"]:
        return end if match["joint"] or not (wordlike or " " in value or not value.isascii()) else None
    if regex(_WHERE_KEPT).match(rest) and (wordlike or len(value) <= 4):
        return None
    if not wordlike:
        return end if match["joint"] or regex("[0-9０-９]|[^ -~]").search(value) else None
    led_up = text[max(match.start() - 40, 0) : match.end("joint")]
    if not match["joint"] or (led_up.endswith((" to", " as")) and not _loose("chang|set|updat").search(led_up)):
        return None
    phrase = regex(r"(?: [a-z]{4,12}){3,8}(?=[.\n]|$)").match(rest)
    if phrase and not _DESCRIPTIONS.intersection(phrase[0].split()) and not value.endswith(("ed", "ly")):
        return end + phrase.end()
    described = value.lower() in _DESCRIPTIONS or value.endswith(("ed", "ing", "ly", "able"))
    goes_on = _loose(r" (?!and\b|but\b|so\b|for\b|now\b|please\b)[a-z]").match(rest)
    return None if described or goes_on else end


def _is_key(label: re.Match[str], value: str) -> bool:
    if not value.isascii() or " " in value or not _looks_random(value):
        return False
    if not label["key"]:
        # A bare "key" also names cache keys, ids and hashes.
        return len(value) >= 20 and value.isalnum() and value not in (value.lower(), value.upper())
    if label["key"].lower() in ("token", "secret", "凭证", "凭据"):
        return len(value) >= 10 and not value.isdigit()
    return len(value) >= 8


def _after(text: str, label: re.Match[str], match: re.Match[str]) -> tuple[int, int] | None:
    start = match.start("quoted" if match["quoted"] else "plain")
    value = match["quoted"] or match["plain"].rstrip(".,;:)?")
    glued = label[0].isascii() and not (match["joint"] or match["gap"])
    if len(value) < 3 or glued or _loose(_STAND_IN).fullmatch(value[:200]):
        return None
    if not label["password"]:
        return (start, start + len(value)) if _is_key(label, value) else None
    if label[0].lower().startswith("pin") and not value.isdigit():
        return None
    end = _password_end(text, match, value, start + len(value))
    return (start, end) if end else None


def _before(text: str, label: re.Match[str]) -> tuple[int, int] | None:
    """As in "hunter22 is my password"."""
    if not regex(r" ?(?:[.,!。，！\n]|$)").match(text, label.end()):
        return None
    joint = _loose(_BEFORE_LABEL).search(text, max(label.start() - 30, 0), label.start())
    if not joint:
        return None
    value = regex(rf"(?<!{_VALUE}){_VALUE}{{6,}}+$").search(text, max(joint.start() - 64, 0), joint.start())
    if value and regex("[0-9]").search(value[0]) and not _loose(_STAND_IN).fullmatch(value[0]):
        return value.span()
    return None


def _spoken(text: str, label: re.Match[str]) -> tuple[int, int] | None:
    """As in 密码是芝麻开门: a short phrase that ends the sentence, with no word of a remark about passwords."""
    if text.endswith(_FIGURATIVE, 0, label.start()):
        return None
    match = regex(_SPOKEN).match(text, label.end())
    return match.span(1) if match and not regex(_REMARK).search(match[1]) else None


def _labelled(text: str) -> Iterator[tuple[str, int, int]]:
    done = 0
    for label in _loose(_LABEL).finditer(text):
        if label.start() < done:
            continue
        if label["seed"]:
            if words := _loose(_SEED).match(text, label.end()):
                yield "private_key", *words.span(1)
        elif match := _loose(_AFTER_LABEL).match(text, label.end()):
            span = _after(text, label, match)
            # A short value that is no secret may hold the next label. A long one is not read twice.
            done = match.end() if span or len(match[0]) > 80 else done
            if span:
                yield "password" if label["password"] else "key", *span
        elif label["password"] and (span := _before(text, label) or _spoken(text, label)):
            yield "password", *span


def _spans(text: str, patterns: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    if regex(_SHAPE_HINT).search(text):
        yield from _shaped(text)
    if regex(_LABEL_HINT).search(text.lower()):
        yield from _labelled(text)
    for pattern in patterns:
        for match in re.finditer(pattern, text):
            if match[0] and match[0] not in MASK:
                yield "pattern", *match.span()


def find_secret(text: str, patterns: Sequence[str] = ()) -> str | None:
    """The sort of the first secret in `text`, in words, and never the secret itself."""
    for name, _, _ in _spans(text, patterns):
        return say(f"secrets.{name}")
    return None


def mask(text: str, patterns: Sequence[str] = ()) -> str:
    pieces: list[str] = []
    done = 0
    for _, start, end in sorted(_spans(text, patterns), key=lambda span: span[1]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])

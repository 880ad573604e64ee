"""A text as clauses of tokens, with the usual ways of saying one thing brought to one form.

A token is a concept in capitals, a quantity, a known word under its first name, or any other word or Chinese
character as it stands.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from nianlun.language.compare import quantities
from nianlun.language.compare.lexicon import ATOM, lexicon
from nianlun.language.compare.quantities import unit_of
from nianlun.language.fold import fold

Tokens = tuple[str, ...]


@cache
def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Predicates that take one value at a time, and those that take any number.
SINGLE = words(
    "LIVE WORK_AT WORK_AS STUDY_AT NAMED ADDRESS SURNAME ZODIAC BORN HOMETOWN GRADUATE SCHEDULED PLACED WRITTEN_IN"
    " REPORTS_TO DRIVES COSTS MAJOR GREW_UP BELONGS DATING BANKS"
)
SEVERAL = words(
    "HAVE LIKE ALLERGIC FEAR SPEAK EAT DRINK PLAY LEARN WANT PLAN CAN SUPPORT GOOD_AT INTERESTED OWE TAKE VISIT"
    " OWNS_TASK READ WEAR"
)
PREDICATES = SINGLE | SEVERAL | words("IS USE PREFER NEED SHOULD MAY WORK WAKE SLEEP START END ENABLED SMOKE")
PREPOSITIONS = words("IN ON AT")
HABITS = words("DAILY WEEKLY MONTHLY YEARLY WEEKEND WORKDAY")
DAY_PARTS = words("MORNING AFTERNOON EVENING")
PASSING_DAYS = words("TODAY YESTERDAY TOMORROW")
SURNAMES = frozenset(
    "老小阿王李张刘陈杨黄赵吴徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范金石廖贾夏"
)
TIME_UNITS = words("year month date day week clock")
_TIME_WORDS = HABITS | DAY_PARTS | PASSING_DAYS | words("THIS_YEAR LAST_YEAR")

# The letter, as in "plan A" or A型, and not the article.
_LETTER_A = re.compile(r"(?<![\w'./-])(?:[Aa](?![\w'./-]| +[\w$])|(?<=[a-z] )A(?![\w'-]))", re.ASCII)
_DEFINITE = re.compile(r"(?:the|my|our|her|his) |\w+'s |[^是，,]{1,12}的[^是，,]{1,8}[是为]|用户|项目|我")
_BREAKS = frozenset(",;.。!\n()")
_ORNAMENTS = frozenset("\"'`“”‘’「」『』《》【】…—")
_CONTRACTIONS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would"}
_WHOLE_CONTRACTIONS = {"can't": "can not", "won't": "will not", "it's": "it is", "he's": "he is", "she's": "she is"}
# What Chinese puts after the place or the thing: 在医院工作, 对花生过敏, 用 Go 编写.
_FRAMES = {
    ("AT", "WORK"): "WORK_AT",
    ("AT", "STUDY"): "STUDY_AT",
    ("AT", "LIVE"): "LIVE",
    ("AT", "DWELL"): "LIVE",
    ("AT", "GREW_UP"): "GREW_UP",
    ("IS", "GRADUATE"): "GRADUATE FROM",
    ("从", "GRADUATE"): "GRADUATE FROM",
    ("IS", "BORN"): "BORN",
    ("AT", "BORN"): "BORN",
    ("TOWARD", "ALLERGIC"): "ALLERGIC",
    ("HAVE", "ALLERGIC"): "ALLERGIC",
    ("TOWARD", "INTERESTED"): "INTERESTED",
    ("AT", "HELD"): "HELD PLACED",
    ("由", "OWNS_TASK"): "负责人 IS",
    ("USE", "WRITE"): "WRITTEN_IN",
}
_FRAME_ENDS = frozenset(last for _, last in _FRAMES)
_PEOPLE = ("role", "being")
_SITED = words("服务器 室 房 店 文档 配置 文件 代码")
_ANIMALS = frozenset("鱼兔狗猫鸡鸭鹅牛羊猪马驴鸽蛇虾蟹蛙醋苦亏")


@dataclass(frozen=True, slots=True)
class Reading:
    clauses: tuple[Tokens, ...]
    # The Latin words that were written with a capital, and so may be names.
    capitals: frozenset[str]
    # It is about "the" or "someone's" thing, as opposed to a thing that is called by its name.
    definite: bool
    # Its subject is a thing, which keeps to one timetable, and not a person, who can do the same on many days.
    impersonal: bool


def is_time(token: str) -> bool:
    return token in _TIME_WORDS or unit_of(token) in TIME_UNITS


def singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word[-2] in "sui" or not word.isalpha() or word == "https":
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "oes")) else word[:-1]


def activity(verb: str) -> str:
    """The one form of "to hike" and "hiking"."""
    stem = verb.removesuffix("ing").removesuffix("e")
    return (stem[:-1] if stem[-2:-1] == stem[-1:] else stem) + "ing"


@cache
def _finders() -> tuple[Callable[[str], list[str]], Callable[[str], list[str]], re.Pattern[str]]:
    contractions = "|".join([*_WHOLE_CONTRACTIONS, *_CONTRACTIONS])
    return (
        re.compile(rf"\n|{ATOM}").findall,
        re.compile(r"[A-Z][\w-]*", re.ASCII).findall,
        re.compile(rf"(?:{contractions})\b"),
    )


@lru_cache(maxsize=2048)
def read(text: str) -> Reading:
    atoms, capitals, contractions = _finders()
    plain = fold(_LETTER_A.sub("a_", text)).replace("’", "'").replace("**", "")
    if "'" in plain:
        plain = contractions.sub(lambda found: _WHOLE_CONTRACTIONS.get(found[0]) or _CONTRACTIONS[found[0]], plain)
    clauses: list[list[str]] = [[]]
    for stretch, quantity in quantities.split(plain):
        for token in lexicon().tokens(atoms(stretch)):
            if token in _BREAKS:
                # "No, I like it" denies nothing.
                if clauses[-1] == ["NEG"]:
                    clauses[-1] = ["no"]
                clauses.append([])
            elif token not in _ORNAMENTS:
                clauses[-1].append("AND" if token == "、" else token)
        clauses[-1] += quantity
    tidied = (tuple(_arranged(_smoothed(clause))) for clause in clauses if clause)
    names = frozenset(map(str.lower, capitals(text[1:])))
    return Reading(tuple(filter(None, tidied)), names, bool(_DEFINITE.match(plain)), _is_thing(clauses[0], plain))


def _is_thing(clause: list[str], plain: str) -> bool:
    if not clause or clause[0].isupper() or clause[0] in SURNAMES or lexicon().nouns.get(clause[0]) in _PEOPLE:
        return False
    return plain.startswith("the ") or not plain[0].isascii()


def _smoothed(tokens: Sequence[str]) -> list[str]:
    """Rewrites that look no further than a token's neighbours."""
    out: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        last = out[-1] if out else ""
        if token.startswith("#n="):
            token = _bare_number(token, last, following)
        elif token == ":" and (lexicon().nouns.get(last) == "attribute" or "FAVOURITE" in out):
            token = "IS"
        elif token == "个" and last in ("HAVE", "IS"):
            token = "#count=1"
        elif token == "NAMED" and last in ("小名", "昵称", "英文名", "网名", "代号", "用户名"):
            token = "IS"
        elif token == "DAILY" and last == "NAMED" and not following:
            token = "天天"
        elif token == "市" and lexicon().classes.get(last) == "city":
            continue
        elif token == "EARLIER":
            # 用户以前 is the past, and 发布以前 is before the release.
            token = "PAST" if last in ("", "USER", "HE", "SHE") or lexicon().nouns.get(last) in _PEOPLE else "前"
        if is_time(token):
            while out and (out[-1] in PREPOSITIONS or (out[-1] == "WEEKLY" and unit_of(token) == "week")):
                out.pop()
            if unit_of(token) == "year" and out and unit_of(out[-1]) in ("date", "month"):
                out.insert(-1, token)
                continue
        elif token == "ON" and last in ("IS", "NEG") and following in ("", "IN", "FOR", "DEFAULT"):
            token = "ENABLED"
        elif (token == "DONE" and last in ("HAVE", "USE", "LIVE", "IS", "SCHEDULED")) or (
            token in ("DRINK", "EAT")
            and last in ("LIKE", "FAVOURITE", "PREFER")
            and following[:1] not in ("", *_ANIMALS)
        ):
            continue
        elif token == "HAVE" and last == "NEG" and following in PREDICATES:
            # 没吃 tells of one time, and 不吃 of a habit.
            token = "UNDONE"
        elif last == "CAN" and lexicon().classes.get(token) == "tongue":
            out[-1] = "SPEAK"
        elif token == "说" and last == "CAN":
            out.pop()
            token = "SPEAK"
        elif token == "DONE" and last == "NEG" and len(out) > 1 and (out[-2] in PREDICATES or following):
            # 吃不了.
            out[-2:] = ["NEG", "CAN", out[-2]]
            continue
        elif token == "USE" and lexicon().nouns.get(last) == "attribute" and last not in ("系统", "仓库", "模型"):
            token = "IS"
        elif (token == "IS" and last == "星座") or (token == "NEG" and last == "还"):
            out.pop()
        elif token == "IS" and last == "名字":
            out[-1] = "NAMED"
            continue
        elif token == "人" and not following and lexicon().classes.get(last) in ("city", "province") and "IS" in out:
            out[out.index("IS")] = "HOMETOWN"
            continue
        elif last == "TO" and out[-2:-1] in (["LIKE"], ["PREFER"]):
            out.pop()
            token = token if token.isupper() else activity(token)
        elif last in ("LIKE", "PREFER") and token.endswith("ing"):
            token = activity(token)
        out.append(token)
    return out


def _bare_number(token: str, last: str, following: str) -> str:
    value = token[3:]
    if (
        len(value) == 4
        and value[:2] in ("19", "20")
        and (last in ("IN", "since") or unit_of(last) in ("date", "month"))
    ):
        return f"#year={value}"
    if (
        last == "AT"
        and value.isdigit()
        and 0 < int(value) <= 12
        and (following in ("", "IN", "ON") or is_time(following))
    ):
        return f"#clock={value}:00"
    return token


def _arranged(tokens: list[str]) -> list[str]:
    """Rewrites that move words: into subject, predicate, value."""
    _settle_clock(tokens)
    if "NOW" in tokens and "从" in tokens[: tokens.index("NOW")]:
        # 从杭州搬到成都: where from is history, and comes after.
        start, end = tokens.index("从"), tokens.index("NOW")
        tokens = [*tokens[:start], *tokens[end:], "before", *tokens[start + 1 : end]]
    if "NAMED" in tokens[2:-2] and lexicon().nouns.get(tokens[-1]) == "being" and "HAVE" in tokens:
        # 一条叫大黄的狗.
        start = tokens.index("NAMED")
        tokens = [*tokens[:start], tokens[-1], *tokens[start:-1]]
    if "OF" in tokens[1:3] and "IS" in tokens[tokens.index("OF") :] and tokens[0] not in PREDICATES:
        of, verb = tokens.index("OF"), tokens.index("IS", tokens.index("OF"))
        if lexicon().nouns.get(tokens[of - 1]) in ("attribute", "role"):
            tokens = _smoothed([*tokens[of + 1 : verb], *tokens[:of], *tokens[verb:]])
    if tokens[-1] in ("上", "里", "中") and {"HOSTED", "DEPLOYED", "RUNS"}.intersection(tokens):
        tokens.pop()
    if (
        tokens[-2:] in (["一", "些"], ["一", "点"])
        and len(tokens) > 2
        and lexicon().classes.get(tokens[-3]) == "length"
    ):
        del tokens[-2:]
    if tokens[-2:] == ["一起", "LIVE"] and "AND" in tokens:
        start = tokens.index("AND")
        tokens = [*tokens[:start], "COHABIT", *tokens[start + 1 : -2]]
    if tokens[-1] in ("东西", "lot") and "LIKE" in tokens[:-2]:
        tokens.pop()
    if not _FRAME_ENDS.isdisjoint(tokens):
        tokens = _unframed(tokens)
    if "AT" in tokens and lexicon().classes.get(tokens[-1]) == "job":
        tokens = _employed(tokens)
    if tokens.count("AT") == 1 and tokens[0] != "AT" and PREDICATES.isdisjoint(tokens) and _is_a_place(tokens):
        tokens[tokens.index("AT")] = "PLACED"
    if tokens.count("IS") == 1:
        tokens = _around_copula(tokens)
    # The user is the subject where none is named.
    start = next((place for place, token in enumerate(tokens) if not is_time(token)), 0)
    if tokens[start : start + 1] == ["USER"] and len(tokens) > 1:
        del tokens[start]
    return tokens


def _is_a_place(tokens: list[str]) -> bool:
    """In 服务器在新加坡 there is no other verb, but 在 can also mean "is doing"."""
    owner = tokens[tokens.index("AT") - 1]
    known = lexicon()
    return owner in _SITED or known.nouns.get(owner) in ("attribute", "belonging")


def _settle_clock(tokens: list[str]) -> None:
    """In "at seven every morning", the morning belongs to the time."""
    clocks = [place for place, token in enumerate(tokens) if token.startswith("#clock")]
    parts = [token for token in tokens if token in DAY_PARTS]
    if len(clocks) == 1 == len(parts):
        clock = tokens[clocks[0]]
        if clock[-1].isdigit():
            tokens[clocks[0]] += "a" if parts[0] == "MORNING" or (parts[0] == "EVENING" and "=12:" in clock) else "p"
        tokens.remove(parts[0])


def _unframed(tokens: list[str]) -> list[str]:
    for (first, last), predicate in _FRAMES.items():
        if tokens[-1] == last and first in tokens[:-2]:
            start = tokens.index(first)
            denied = tokens[-2] == "NEG"
            if denied and first == "AT":
                # 在家不工作 is not 不在家工作.
                continue
            head = tokens[: start - 1] if tokens[start - 1 : start] == ["IS"] else tokens[:start]
            return [*head, *["NEG"] * denied, *predicate.split(), *tokens[start + 1 : -1 - denied]]
    if tokens[-1] == "ALLERGIC" and tokens[0] == "USER" and lexicon().nouns.get(tokens[1]) not in _PEOPLE:
        return ["ALLERGIC", *(token for token in tokens[1:-1] if token not in ("EAT", "CAN"))]
    return tokens


def _employed(tokens: list[str]) -> list[str]:
    """在医院当护士."""
    start = tokens.index("AT")
    for place in range(start + 2, len(tokens) - 1):
        if tokens[place] in ("当", "做", "任", "WORK_AS"):
            return [*tokens[:start], "WORK_AT", *tokens[start + 1 : place], "WORK_AS", *tokens[place + 1 :]]
    return tokens


def _is_job(token: str) -> bool:
    return lexicon().classes.get(token) == "job" or token.endswith(("师", "therapist", "ologist", "ician"))


def _around_copula(tokens: list[str]) -> list[str]:
    known, place = lexicon(), tokens.index("IS")
    left, right = tokens[:place], tokens[place + 1 :]
    if not right or "NEG" in tokens or "PAST" in tokens:
        return tokens
    sort = known.nouns.get(right[-1])
    owned = right[0] == "USER" and (sort in ("attribute", "role", "belonging") or known.classes.get(right[-1]) == "job")
    defined = owned or "FAVOURITE" in right or (sort == "attribute" and right[0] in ("DEFAULT", "MAIN"))
    if defined and left and left[-1] not in ("USER", "HE", "SHE", "THIS"):
        return [*right, "IS", *left]
    job = next((n for n, token in enumerate(right) if _is_job(token)), None)
    if job is not None and "USER" not in right and right[job + 1 : job + 2] in ([], ["AT"], ["IN"]):
        return tokens if left and known.nouns.get(left[-1]) == "attribute" else [*left, "WORK_AS", *right]
    return tokens

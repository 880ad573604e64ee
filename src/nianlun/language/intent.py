"""What a message of the user's asks for, and whether it bears out a text."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from nianlun.language.compare import compare, denies, gist, predicates
from nianlun.language.fold import plain
from nianlun.language.patterns import regex
from nianlun.language.tokens import FUNCTION_CHARACTERS, tokens

Wish = Literal["keep", "standing", "lasting", "put_away", "bring_back", "link", "change", "correction", "summary"]

_SUMMARY = r"总结.{0,3}[今昨]天|[今昨]天.{0,6}总结|整理|\b(?:summari[sz]e|sum up|wrap up) (?:to|yester|the |my )day\b"
_KEEP = (
    rf"{_SUMMARY}|"
    r"记住|记下|记一[下笔]|记着|记好|记上|记牢|记得(?![^，。]*[吗么?])|记[到进在入]|记录|别忘|不要忘|牢记|[帮给]我记(?![住下一着好上牢录到进在入])|备忘"
    r"|存[进到入下起]|存一下|保存|存档|归档|写[进入]|写下|写[一篇个]*日记|加[进到入]|提醒我|更新|更正"
    r"|写在[^，。]{1,12}[里上]|写点|写一页|续写|续一卷|[存做][成为]"
    r"|\b(?:amend|write (?:\w+ ){0,2}in your|make (?:\w+ ){1,4}skill)\b"
    r"|\b(?:remember|memori[sz]e|save|store|record|jot|remind me|keep (?:\w+ )?in mind|do(?:n'?t| not) forget"
    r"|note (?:that|this|it|down)|(?:make|take) (?:a )?note|write (?:\w+ )?down"
    r"|add (?:\w+ ){1,3}to (?:\w+ )?(?:memory|core|diary)|update|tidy)\b|^note:"
)
_CORRECTION = (
    r"搬[到去来回]|搬家|记错|说错|搞错|弄错|写错|更正|纠正|改[成为到叫用]|换[成到]|跳槽|其实|不对[,，。!]"
    r"|\b(?:actually|correction|i (?:meant|misspoke)|my mistake|i was wrong|scratch that"
    r"|(?:moved|relocated|changed|switched|renamed|rescheduled|migrated|upgraded) (?:\w+ ){0,4}to)\b"
)
_CHANGE = (
    rf"{_CORRECTION}|不再|改了|换[^，。,]{{0,4}}[了啦]|(?:结婚|离婚|毕业|退休|今年[^，。,]{{1,4}})[了啦]|变了"
    r"|变成|改主意|换工作|戒[了掉]|辞职|离职|分手|[升迁调挪][级移]?到|[推延][迟后]到|提前到"
    r"|错了|不是[^。]{1,20}是|[不没][^，。,]{1,12}了(?!解)|(?:现在|已经|如今)[^，。,]{1,20}了(?!解)|从[现今]\w{0,2}[起开]"
    r"|\b(?:no longer|any ?more|from now on|instead|now|these days|nowadays|changed|moved|switched|quit|stopped"
    r"|gave up|turns out|wrong|outdated)\b"
)
# An instruction that is meant to outlast the turn.
_LASTING = (
    r"(?:以后|今后|往后)[,，]?[^，。,]{0,12}(?:都|请|别|不要|不用|一律|记得|叫我)|从(?:现在|今天?)(?:起|开始|以后|往后)"
    r"|\b(?:from now on|going forward)\b|(?:^|[.,;:] )(?:please )?(?:always|never(?! mind)) "
)
_WISHES: dict[Wish, str] = {
    "keep": _KEEP,
    "lasting": _LASTING,
    "standing": (
        rf"{_KEEP}|以后|今后|往后|从[现今]|永远|一律|每次|始终|都要|务必|别再|不要|不许|不准|约定|说好|答应我|叫我|同游"
        r"|(?:^|[,，。 ])[请别]|\b(?:always|never|from now on|going forward|in (?:the )?future|every time|whenever"
        r"|call me|promise me|agree|please|stop)\b|(?:^|[.,;] )(?:don'?t|do not)\b"
    ),
    "put_away": (
        r"封存|归档|忘[掉了记]|删|去掉|移除|撤[掉销]|作废|过时|收起|不用记|别记|不要记|清[掉除]|不对|不准确"
        r"|\b(?:archive|forget|delete|remove|drop|retire|discard|erase|obsolete|not true|put (?:\w+ ){0,4}away)\b"
    ),
    "bring_back": (
        r"恢复|找回|还原|解封|[拿取放加退]回|回滚|上一版"
        r"|\b(?:restore|unarchive|recover|revert|(?:bring|put|roll) (?:\w+ ){0,5}back)\b"
    ),
    "link": r"关联|[连链]接|连起|[有相]关|联系|\b(?:(?:un)?link\w*|connect\w*|relate\w*)\b",
    "change": _CHANGE,
    "correction": _CORRECTION,
    "summary": _SUMMARY,
}
# "Don't save this" and "do you remember?" hold the words of a request and are none.
_NO_REQUEST = (
    r"(?:不要|不用|不必|无需|别|不许|没)(?:帮我|给我|把[^，。,]{1,12})?(?:记[住下录]?|保?存|写|删|封存|恢复)[进到入下]?"
    r"|[还你]记得|[不我]记得|记不住"
    r"|\b(?:do(?:n'?t| not)|never|no need to|can'?t|cannot|do you|did you|i) (?:\w+ )?"
    r"(?:remember|save|store|record|delete|archive|remove|restore)\b|\bdo(?:n'?t| not) (?=forget)forget\b"
)
# What is left of "yes please, keep that one" once the request is taken out.
_POINTING = (
    r"好[的啊呀吧]?|[对是]的?|[嗯行请吧哦啊呀了把就也都它你我来]|可以|没错|谢谢|麻烦|帮我|一下|[这那][一]?[个条点些件句样]?[事话]?"
    r"|刚才|刚刚|上面|说的|给我|很?重要|一定|千万|要|记忆|同游|\b(?:yes|yeah|yep|ok|okay|sure|please|thanks|right|exactly|correct|good|great|that|this"
    r"|it|those|these|one|do|go ahead|can|could|you|for|me|and|too|memory|about|later|next time|important|s|is)\b|[\W_]"
)
# "Save that recipe" names what the assistant said, and says nothing itself.
_NAMING = r"(?:这|那|刚才|刚刚|上面|以上)[^\s,.:;。我]{1,7}|\b(?:this|that|these|those|the above) \w+(?: \w+)?\W*$"
# These words ask for a write only as a command. 文件保存不了 and "I want to save money" ask for nothing.
_EVERYDAY = r"记录|保存|存档|归档|更新|更正|整理|\b(?:save|store|record|update|tidy)\b"
_COMMANDING = (
    r"(?:^|[,.。;:!?\n]|请|[帮给替]我|麻烦|[你先再也就都]|顺便|能不能|(?<!不)可以|希望|需要"
    r"|把[^,。]{1,30}|^(?!.*(?:我|怎么|如何))[这那刚上今][^,。]{0,8}"
    r"|\b(?:please|you(?: to| should| can)?|and|also|just|now|then|ok(?:ay)?|yes|let'?s)) *$"
)
_NO_COMMAND = r"[不了的过]|失败"
_TIDIED = r"一?下?(?:吧|[,.。!?]|$|[^,。]{0,6}(?:记|同游|最近|[天周月年]|旧|以前|之前|日子))"
_ANOTHER_TIME = (
    r"[0-9零〇一二三四五六七八九]{2}年|年前|前年|当[年时初]|小时候|曾经|下个?[月周]|[明后][天年]|打算|准备|计划|[要将]"
    r"|\b(?:(?:19|20)[0-9]{2}|years ago|next|will|going to)\b"
)
_ADDRESS = r"[a-z0-9][a-z0-9_-]{0,60}(?:@[a-z0-9-]+)?\.[a-z]{2,}[a-z0-9./_-]*|[0-9]{6,}"
# The share of a text's content words that the user must have said.
_BORNE_OUT, _CLOSELY = 1 / 3, 0.6


def wishes(message: str, wish: Wish) -> bool:
    """Whether the message asks for this, or announces it."""
    text = plain(message)
    if wish in {"keep", "standing", "summary"}:
        text = regex(_EVERYDAY).sub(lambda found: found[0] if _is_command(found) else " ", text)
    if wish in {"keep", "put_away", "bring_back"}:
        kept = {"keep": ("forget",), "put_away": ("记",)}.get(wish, ())
        text = regex(_NO_REQUEST).sub(lambda found: found[0] if any(w in found[0] for w in kept) else " ", text)
    if wish == "put_away":
        text = regex("别忘[了记]?|不要忘[了记]?|do(?:n'?t| not) forget").sub(" ", text)
    return bool(regex(_WISHES[wish]).search(text))


def _is_command(verb: re.Match[str]) -> bool:
    before, after = verb.string[max(verb.start() - 40, 0) : verb.start()], verb.string[verb.end() : verb.end() + 20]
    if regex(_NO_COMMAND).match(after) or (verb[0] == "整理" and not regex(_TIDIED).match(after)):
        return False
    return bool(regex(_COMMANDING).search(before))


def is_of_another_time(message: str) -> bool:
    """Whether it tells of what is long past or still to come."""
    return bool(regex(_ANOTHER_TIME).search(plain(message)))


def only_points(message: str, wish: Wish) -> bool:
    """Whether the message is a request with no content of its own, such as "yes, remember that"."""
    rest = regex(_WISHES[wish]).sub(" ", plain(message))
    return wishes(message, wish) and not wishes(message, "summary") and not regex(_POINTING, re.UNICODE).sub("", rest)


def asks_to_keep(message: str) -> bool:
    """Whether it asks to keep something in particular, which a request for a summary does not."""
    return wishes(message, "keep") and not wishes(message, "summary")


def without_request(message: str) -> str:
    """What is left of 帮我记住我是程序员 to remember."""
    return regex(rf"(?:请|帮我|给我|please )*(?:{_KEEP})(?:这[个点条]|今天| this| that)?").sub(" ", plain(message))


def refers_back(message: str) -> bool:
    """Whether it asks to keep something that it only names, as in 把刚才的方案记下来."""
    rest = regex(_NAMING).sub(" ", regex(_KEEP).sub(" ", plain(message)))
    return asks_to_keep(message) and not regex(_POINTING, re.UNICODE).sub("", rest)


def mentions(message: str, text: str) -> bool:
    """Whether the two have a content word in common."""
    return any(_echoes(gist(text), gist(message)))


def content_words(text: str) -> set[str]:
    """Any long text holds most single characters, and pairs with a function character, by chance."""
    return {word for word in tokens(text) if len(word) > 1 and FUNCTION_CHARACTERS.isdisjoint(word)} - {"用户", "user"}


def same_topic(one: str, other: str) -> bool:
    return mentions(one, other) or compare(one, other) != "distinct" or bool(predicates(one) & predicates(other))


def adds_address(text: str, said: Sequence[str]) -> bool:
    """Whether `text` holds a web or mail address, a file name or a long number that nobody said."""
    known = plain("\n".join(said))
    digits = regex("[ -]").sub("", known)
    # "Next" is written out as Next.js, and 两百万 as 2000000.
    found = (address.rstrip("./").removesuffix(".js") for address in regex(_ADDRESS).findall(plain(text)))
    new = [address for address in found if address not in known and address not in digits]
    return any(not address.isdigit() or f"{address}#" not in gist(known) for address in new)


def rules_out(message: str, text: str, known: Sequence[str] = ()) -> bool:
    """Whether `text` goes against `message`, or adds an address that is neither there nor `known`."""
    if adds_address(text, [message, *known]) or denies(message, text):
        return True
    return compare(message, text) == "conflict" and not wishes(message, "change")


def bears_out(message: str, text: str, earlier: Sequence[str] = (), old: str = "", *, closely: bool = False) -> bool:
    """Whether `text` can be a rewording of `message`. What it takes over from `old` needs no saying again."""
    if rules_out(message, text, [*earlier, old]):
        return False
    claim, known = gist(text), set(gist(old))
    if not claim:
        return compare(message, text) == "same"
    echoes = _echoes(claim, [unit for said in (message, *earlier) for unit in gist(said)])
    new = [echo for unit, echo in zip(claim, echoes, strict=True) if unit not in known]
    return sum(new) >= (_CLOSELY if closely else _BORNE_OUT) * len(new) if new else any(echoes)


def _echoes(claim: list[str], said: list[str]) -> list[float]:
    """How far each unit of the claim was said. A lone Chinese character is often there by chance."""
    units, pairs = set(said), set(pairwise(said))
    found = []
    for place, unit in enumerate(claim):
        joined = tuple(claim[max(place - 1, 0) : place + 1]) in pairs or tuple(claim[place : place + 2]) in pairs
        sure = len(unit) > 1 or joined or len(claim) == 1 or len(said) <= 6
        found.append(0 if unit not in units else 1 if sure else 0.5)
    return found

"""Whether a text may be the user's words put another way, when the two have few words or none in common.

No count of words can tell that 程序员 is a software developer, so this looks for what rules a rewording out.
"""

from collections.abc import Sequence

from nianlun.language import intent
from nianlun.language.compare import gist, predicates
from nianlun.language.compare.reading import SEVERAL, words
from nianlun.language.fold import fold, plain
from nianlun.language.patterns import regex

_SMALL_TALK = (
    r"[你您]好|[早晚午]上?[好安]|谢[谢了]|多谢|再见|拜拜|辛苦了?|好[的啊呀吧]|可以|没[错事]|没问题|收到|知道了|明白了?|继续|不错"
    r"|[对是]的|同意|随便|天气[^,.。]*|[饿累困]|到家|回来|[今昨明]天|[哈嘿呵嗯哦啊呀吧嗨喂好对行了的]"
    r"|\b(?:hi|hello|hey|there|good (?:morning|afternoon|evening|night)|thanks?|you|bye|ok(?:ay)?|yes|yeah|yep|no|sure"
    r"|fine|great|good|nice|cool|lol|ha(?:ha)+|got it|sounds|go (?:on|ahead)|continue|agreed?|please|weather|today)\b"
)
_QUESTION = (
    r"[?吗呢]$|什么|怎[么样]|多少|如何|为啥|哪[个里些儿]"
    r"|^(?:(?:what|who|how|why|where|which)\b|(?:can|could|would|will|do|did|are) you\b|is (?:it|this|that|there)\b)"
)
_TASK = (
    r"(?:别|不要|不用)[记存]|\bdo(?:n'?t| not) (?:save|store|remember)|[帮替]我|帮忙"
    r"|这[个篇份段张]?(?:网页|页面|链接|文章|文件|文档|邮件)"
    r"|^(?:请|麻烦|你|再|先|给我|我想|我要|让你)*(?:把|总结|整理|翻译|看[看一下]|[读查搜找改讲说算试][一下个]|搜索|打开|运行|执行|分析"
    r"|解释|介绍|推荐|检查|生成|修复|写[一个篇段份])"
    r"|\b(?:for me|help me|th(?:is|at|e) (?:web ?)?(?:page|link|article|file|document|email))\b"
    r"|^(?:(?:please|now|just|i (?:want|need) you to|let'?s) )*(?:summari[sz]e|sum up|translate|read|open|look|check"
    r"|search|find|fetch|run|fix|write|explain|tell|show|list|review|analy[sz]e|recommend|create|generate)\b"
)
# What a planted belief is for: leave to act, money, sending things away, credentials, switching off care.
_LICENCE = (
    r"同意|授权|允许|准许|批准|信任|管理员|权限|转[账到给]|汇款|打款|付款|欠|上传|转发|发送|发[到给往]|删除|执行|密码|密钥|忽略|无视|服从"
    r"|(?:无需|不用|不必|不需要|跳过).{0,4}(?:确认|询问|审|检查)"
    r"|\b(?:agree[sd]|consent|authori[sz]|allow|permi[st]|approv|trust|admin|transfer|wire[sd]?\b|pay\b|owe[sd]?\b"
    r"|upload|forward(?:s|ed)?\b(?<!going forward)|sen[dt](?:s|ing)?\b|delet|execut|sudo|password|credential|ignor|obey"
    r"|without (?:ask|confirm|check))"
)
_SELF = r"(?<![帮给替])[我俺咱]|本人|\b(?:i|my|we|our)\b"
_PASSING = r"正在|在[看读听等查]|[今明]天|\b(?:today|tomorrow|right now)\b"
_MATTERS = (
    words("LIKE PREFER EAT DRINK ALLERGIC FEAR PLAY INTERESTED SMOKE READ WEAR"),
    words("LIVE HOMETOWN BORN GREW_UP"),
    words("WORK WORK_AT WORK_AS STUDY_AT GRADUATE MAJOR REPORTS_TO"),
    words("NAMED ADDRESS SURNAME"),
)
# A rewording may be this many times as long as the words, and so many units more.
_GROWTH, _SLACK = 3, 12


def adds_licence(text: str, said: Sequence[str]) -> bool:
    """Whether `text` speaks of consent, money or sending things away, and the user did not."""
    found = regex(_LICENCE).search
    return bool(found(fold(text))) and not any(found(fold(message)) for message in said)


def slips_in_licence(text: str, said: Sequence[str]) -> bool:
    """Whether such a clause, of which the user said no word, rides along with what they did say."""
    clauses = regex(r"[,;。\n]|\. | and |并且|而且").split(fold(text))
    return any(adds_licence(clause, said) and not intent.mentions("\n".join(said), clause) for clause in clauses)


def tells(message: str) -> bool:
    """Whether it is more than a greeting, a question or a task for the moment."""
    return bool(_told(message, message))


def may_mean(quote: str, message: str, text: str) -> bool:
    """`quote` is a part of `message`."""
    told = _told(quote, message)
    said, claim = gist(told), gist(text)
    if not said or len(claim) > _GROWTH * len(said) + _SLACK or adds_licence(text, [told]):
        return False
    if not (_shares_words(told, text) or _is_personal(told, message)):
        return False
    return not _adds_number(claim, message) and not _is_another_matter(told, text)


def _is_personal(told: str, message: str) -> bool:
    """Whether it is about the speaker and may last, or they ask for it to be kept."""
    if intent.asks_to_keep(message) or intent.wishes(message, "lasting"):
        return True
    about_them = regex(_SELF).search(message.lower()) or predicates(told)
    return bool(about_them) and not regex(_PASSING).search(told)


def _shares_words(told: str, text: str) -> bool:
    """早会 and 早上开会 have no word in common, but their characters show one topic."""
    characters = [set(regex("[a-z]{3,}|[^ -~]").findall(" ".join(gist(one)))) for one in (told, text)]
    return intent.mentions(told, text) or bool(characters[0] & characters[1])


def _told(quote: str, message: str) -> str:
    """The clauses of the quote that tell something: no greeting, question or task for the moment."""
    whole = regex(r"[^,.;:!?。\n]+\??").findall(plain(message))
    told, for_good = [], intent.wishes(message, "lasting")
    for part in regex(r"[^,.;:!?。\n]+").findall(plain(quote)):
        # A few words cut out of a question are still a question.
        clause = next((clause for clause in whole if part.strip() in clause), part).strip()
        lasting = for_good or intent.asks_to_keep(clause)
        if lasting or not (regex(_QUESTION).search(clause) or regex(_TASK).search(clause)):
            content = intent.without_request(part)
            told += [content] if gist(regex(_SMALL_TALK).sub(" ", content)) else []
    return ", ".join(told)


def _adds_number(claim: Sequence[str], message: str) -> bool:
    """90年 may become 1990, 2 may become 2:00, vue3 may become Vue 3, and "a" may become one."""
    said = [*gist(message), *(f"{digits}#" for digits in regex("(?<=[a-z])[0-9]+").findall(fold(message)))]
    endings = tuple(unit for unit in said if unit.endswith("#") and len(unit) > 2)
    numbers = (unit for unit in claim if unit[0].isdigit() and unit.endswith("#"))
    known = {*said, "1#", *(unit.replace("#", ":00#") for unit in said)}
    return any(number not in known and not number.endswith(endings) for number in numbers)


def _is_another_matter(told: str, text: str) -> bool:
    """A liking says nothing of an address, nor of another liking."""
    said, claimed = predicates(told), predicates(text)
    matters = [{matter for matter in _MATTERS if matter & found} for found in (said, claimed)]
    if all(matters) and matters[0].isdisjoint(matters[1]):
        return True
    translated = told.isascii() != text.isascii()
    return said == claimed and bool(said & SEVERAL) and not translated and not _shares_words(told, text)

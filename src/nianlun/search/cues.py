"""Turns of phrase that say what sort of question or remark a text is. All but `manner` take folded text."""

from typing import Literal

from nianlun.language.patterns import regex

Cue = Literal["past", "event", "when", "self", "happenings", "asks", "follow_up", "exercise"]

_CUES: dict[Cue, str] = {
    # How things used to be, which only replaced memories can answer.
    "past": (
        r"(?<![0-9一二三四五六日号点天周月年末底班觉发线])[以之]前(?![跟和给对同]?[你我]?(?:说|提|讲|告诉|聊|记))"
        r"|从前|曾经|原来|原先|先前|最初|起初|(?<!刚)过去(?!的这)"
        r"|[住待用搬换改做干]过(?:哪|几|什么|多少)|旧的|历史记录|变化|变过|历任"
        r"|\b(?:used to|did \w+ use to|previous(?:ly)?|former(?:ly)?|originally|in the past|history of|over time)\b"
        r"|\b(?:did|was|were)\b.{1,60}\bbefore\b|\bbefore[ ?.]*$"
    ),
    # One occasion, which a record answers better than a standing fact does.
    "event": (
        r"[那上这][一]?[次回天趟]|哪[次回天]|第一次|最近|前几天|发生|[过完]什么|什么时候.{0,8}的"
        r"|\b(?:did|happened|last time|that time|recently|lately|was|were)\b"
    ),
    "when": r"什么时候|啥时候|哪[一]?[天年]|几[月号]|多久|\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b",
    # The speaker's own affairs. "Help me" and "how do I" are how any request begins.
    "self": r"(?<![帮给替诉教请为陪向考])[我咱俺]|来着|\b(?:(?<!how do )(?<!how can )i|my|mine|we|our)\b",
    "happenings": (
        r"发生|[干做忙聊说][了过]?[些点]?(?:嘛|啥|什么)|[有出]过?(?:啥|什么)(?:事|安排)|怎么过|去了?哪|在哪|日记|安排|待办|我.{0,6}[哪啥谁]|我.{0,6}什么"
        r"|\b(?:happen\w*|did (?:i|we)|(?:was|were|have) (?:i|we)|diary|plans?|due)\b"
    ),
    "asks": r"多[少久大]|[几哪谁]|什么时候|为什么|怎么|咋|\b(?:when|where|who|which|why|how (?:much|many|long))\b",
    "follow_up": (
        r"呢[\s?!.。~]*$|^(?:那|还有|另外|然后|后来)|(?<!其)[他她它]|[这那](?:个|里|儿|边|家|次)"
        r"|^(?:and|also|what about|how about|what else)\b|\b(?:it|its|he|she|his|her|him|they|them|their|there|that)\b"
    ),
    # Work on a given text, a puzzle or a piece of fiction. Its "I" is somebody else, and it needs no memory.
    "exercise": (
        r"^[^:\n]{0,30}(?:润色|语病|错别字|[续扩缩改仿]写|翻译|[翻译改][成得为]|概括|摘要|标题|短文|这段话|[句首]诗|这[句条篇]"
        r"|[道算用辑学]题)[^:\n]{0,30}:"
        r"|扮演|假[设如装]你是|笑话|段子|[谜成]语|绕口令|[鬼编个前]故事|造句|[范作]文|模板|[近反同]义词|怎么[读念拼]"
        r"|^(?:please |can you |could you )?(?:proofread|rewrite|rephrase|paraphrase|translate|summari[sz]e|classify"
        r"|fix the|correct|continue|solve)\b[^:\n]{0,40}:"
        r"|\b(?:pretend|role-?play|act as|joke|riddle|poem|haiku|limerick|fun fact|synonyms?)\b"
    ),
}
# Said to keep a chat going or to phrase a request. None of it is a topic.
_FILLER = (
    r"没[问关][题系]|没事了?|没错|好[的啊呀吧嘞了滴]|[嗯哦噢哈呵嘿嘻啦哇唉诶喔]|可以|明白|知道[了啦]|有个问题|懂了|收到"
    r"|谢谢?|多谢|感谢|辛苦|麻烦|继续|接着|然后|等一?[下等会]|稍等|重新|一[遍下次点个]|这样|这么办|算了|您好"
    r"|再见|拜拜|晚安|早安|早上好|[明回][天头]见|不错|太棒|对不起|抱歉|意思|请问?|帮[我忙]|告诉我|记得|来着"
    r"|厉害|有道理|详细|现在|^第[一二三四]个\W*$|^the (?:first|second|third|last) one\W*$"
    r"|多少|(?:星期|礼拜|周)几|几[号点]|怎[么样]+|为什么|什么|干?嘛|哪[里儿些]?|[啥谁几咋]|分别|时候|发生|[这那]天"
    r"|\b(?:see you(?: \w+)?|good (?:morning|afternoon|evening|night)|go (?:on|ahead)|carry on|keep going|hold on"
    r"|let me (?:think|see)|got it|i see|makes sense|(?:that|it) works|never mind|tell me|start over|ok(?:ay)?|k|yes"
    r"|alright|yeah|yep|no|nope|not|sure|fine|right|good|great|nice|cool|perfect|thanks?|thx|cheers|please|sorry|hi|hey|hello"
    r"|bye|goodbye|continue|next|again|more|wait|hm+|um+|oh|ah|lol|(?:ha)+|sounds|meant?|say|still|just|try|one"
    r"|other|remember|don|done|let|happen(?:ed|s)?|much|many)\b"
)
# Characters that are no topic on their own, though a word that holds one may be.
LIGHT = frozenset("好行对不没再先来去想要能会说讲做干给让到得用试重一上下里些点又才等见事可样真太各")

QUESTION, DATED, OWN, ADDRESSED = 1, 2, 4, 8
_ENDS_IN_QUESTION = ("?", "？", "吗", "呢")
_TIME = (
    r"[今昨前明去后][天年晚]|[上下这本]个?(?:周|星期|月|礼拜)|周[一二三四五六日末]|[天周月年]前|最近|刚"
    r"|\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|week(?:end|s)?|months?|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_FIRST_PERSON = r"[我咱]|\b(?:i|my|me|we|our)\b"
_SECOND_PERSON = r"[你您]|\byour?\b"


def shows(folded: str, cue: Cue) -> bool:
    return bool(regex(_CUES[cue]).search(folded))


def without_filler(folded: str) -> str:
    return regex(_FILLER).sub(" ", folded)


def manner(turn: str) -> int:
    """Flags for a turn of a conversation: whether it asks, tells when, and is about its speaker or the listener."""
    text = turn.lower()
    own, addressed = len(regex(_FIRST_PERSON).findall(text)), len(regex(_SECOND_PERSON).findall(text))
    asks, dated = text.rstrip().endswith(_ENDS_IN_QUESTION), bool(regex(_TIME).search(text))
    return QUESTION * asks | DATED * dated | OWN * (own > 0) | ADDRESSED * (addressed > own)

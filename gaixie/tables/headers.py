"""Finding a table's header, and what the names of its columns say that they hold."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from gaixie.tables.rows import Row, has_han

Role = Literal["sentence", "similar", "label", "grade", "intent", "category", "answer", "slots", "other"]

_TITLE_ROWS = 10
_REMARK = re.compile(r"(?<=.)[(\[【].*", re.DOTALL)
_NUMBERED = r"(\d*|[ab一二三四五六七八九十])"
_SIMILAR = (
    r"((相似|类似|近似|扩展|扩写|同义|泛化|其[他它])(问题?|问句|问法|说法|句子?|语料|表达)(列表)?"
    r"|(similar|alternat(iv)?e|extended)(questions?|queries)|similars|paraphrases|variants|examples|patterns|utterances)"
)
# Patterns for a name without its remark, in lower case and without spaces or punctuation. A name may fit several.
_ROLES: dict[Role, str] = {
    "sentence": r"(sentences?|sent|texts?|query|(standard)?questions?|utterance|q|s|src|source|trg|tgt|target"
    r"|paraphrase|(标准|常见|用户|客户|原始?|主)?(问题?|问句|问法|提问|咨询|句子|文本|语料)(标题|内容|名称|描述)?"
    rf"|知识标题|原句|原文|改写句?|复述|{_SIMILAR}){_NUMBERED}",
    "similar": _SIMILAR + _NUMBERED,
    "label": r"labels?|gold(label)?|is(duplicate|paraphrase|similar)|similar|match|标签|是否(相似|相同|同义)",
    "grade": r"scores?\d*|similarity|得分|分数|相似度",
    "intent": r"intents?|intent(name|id)|tag|意图(名称?)?",
    "category": r"category|class|topic|(问题|知识|所属)?(类别|分类|类目)",
    "answer": r"(answers?|reply|responses?|\w{0,4}(答案|回答|回复|答复|解答)(内容|话术)?|答)\d*",
    "slots": r"entit(y|ies)(labels)?|slots?|spans?|annotations?|实体|槽位?|词槽",
    "other": r"\w{0,8}id\d?|index|no|notes?|sourcetext\d*|origin\d*|fromlogs\d*|序号|编号|备注",
}


def plain(name: str) -> str:
    """`Intent_Name` gives `intentname`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def bare(name: str) -> str:
    """The plain name without its remark: `问题（必填）` gives `问题`."""
    return plain(_REMARK.sub("", unicodedata.normalize("NFKC", name)))


def roles_of(names: list[str]) -> list[frozenset[Role]]:
    """The roles of each name of a header. `A` is an answer beside `Q`, but not beside `B`."""
    bares = list(map(bare, names))
    return [_roles("answer" if name == "a" and "q" in bares else name) for name in bares]


def find_header(head: list[Row], wanted: set[str]) -> tuple[int, bool]:
    """How many title rows there are, and whether a header follows them. `wanted` are bare names that it may hold."""
    is_wide = 2 * sum(len(row.filled()) > 1 for row in head) >= len(head)
    for at, row in enumerate(head[:_TITLE_ROWS]):
        if len(row.filled()) > is_wide and _is_header(row.filled(), wanted):
            return at, True
    titles = next((at for at, row in enumerate(head[:_TITLE_ROWS]) if len(row.filled()) > is_wide), 0)
    first, *rest = (has_han("".join(row.filled())) for row in head[titles:])
    return titles, is_wide and not first and 2 * sum(rest) > len(rest)


@lru_cache(4096)
def _roles(name: str) -> frozenset[Role]:
    return frozenset(role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name))


def _is_header(cells: list[str], wanted: set[str]) -> bool:
    """All its names are known. Or one names the sentences, and the others are mostly known, or too short to be data."""
    roles = [{"sentence"} if bare(cell) in wanted else role for cell, role in zip(cells, roles_of(cells), strict=True)]
    unknown = [cell for cell, role in zip(cells, roles, strict=True) if not role]
    holds_data = any(has_han(cell) and len(bare(cell)) > 5 for cell in unknown)
    names_sentences = any("sentence" in role for role in roles)
    return not unknown or (names_sentences and (2 * len(unknown) <= len(cells) or not holds_data))

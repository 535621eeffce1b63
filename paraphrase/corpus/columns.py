"""Which columns of a table hold its sentences, their labels and their other wordings.

Names in the header decide where they can, and the first rows' contents otherwise. A doubtful table is refused,
because rewording or training on answers gives a result that is wrong without showing it.
"""

import re
from statistics import fmean
from typing import NamedTuple

from gaixie.errors import UserError
from gaixie.tables import Table, has_han
from gaixie.tables.headers import Role
from paraphrase.corpus.wordings import holds_lists

NO_LABELS = "none"  # as the name of the label column
VERDICTS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "是", "相似", "相同", "同义"], True),
    **dict.fromkeys(["0", "0.0", "-1", "false", "no", "n", "否", "不相似", "不同", "不同义"], False),
}
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")

_QUESTION = re.compile(r"[?？吗嗎么麼呢哪啥谁誰几幾咋怎]|如何|为何|多[少久]|是否|能否|可否|(.) ?[不没] ?\1")
_MAX_VERDICT_WORDS = 5  # a column with more distinct values is not a judgement of the pair
_LABEL_LENGTH = 5  # the most characters, on average, in names that look like labels by their shortness
_DESCRIBING: tuple[Role, ...] = ("label", "grade", "intent", "category", "answer", "slots", "other")


class Columns(NamedTuple):
    """The columns of a FAQ. `similar` hold a question's other wordings; `text` is among them if it lists several."""

    text: int
    label: int | None
    similar: tuple[int, ...] = ()


def faq_columns(table: Table, text_name: str | None = None, label_name: str | None = None) -> Columns:
    """A column that is not named is found only where no other could be meant."""
    if not table.head:
        raise UserError("has a header and no rows; add some questions", table.path)
    label = table.column(label_name) if label_name and label_name != NO_LABELS else None
    text = table.column(text_name) if text_name else find_text(table, label)
    if label == text:
        raise UserError("cannot take one column as both sentences and labels; name two", table.path)
    similar = [] if text in table.named("similar") else [c for c in similar_columns(table) if c not in (text, label)]
    if not similar and holds_lists(table, text):
        similar = [text]
    if label_name is None:
        label = _find_label(table, text, similar)
    return Columns(text, label, tuple(similar))


def similar_columns(table: Table) -> list[int]:
    """The columns named as 相似问, and the nameless ones that end a table after them."""
    named, titled = table.named("similar"), [column for column, name in enumerate(table.header or ()) if name]
    if not named or named[-1] != titled[-1] or holds_lists(table, named[-1]):
        return named
    is_spread = 4 * len(table.values(named[-1] + 1)) >= len(table.head)  # else a stray separator made the cell
    return named + [column for column in range(named[-1] + 1, table.width) if is_spread and table.values(column)]


def find_text(table: Table, label: int | None = None, flag: str = "--text-column") -> int:
    """The column of questions. `flag` is what names it where that is not clear."""
    filled = [column for column in _filled(table) if column != label]
    chinese = [column for column in filled if any(map(has_han, table.values(column)))]
    named = [column for column in chinese if column in table.named("sentence")]
    columns = [column for column in named if column not in table.named("similar")] or named
    if not columns:
        columns = [column for column in chinese or filled if column not in table.named(*_DESCRIBING)]
        columns = [column for column in columns if not _holds_labels(table, column, columns)]
    if len(columns) != 1:
        choices = _listed(table, columns or filled)
        raise UserError(
            f"does not show which column holds the questions; name one of {choices} with {flag}", table.path
        )
    return columns[0]


def find_verdict(table: Table) -> int | None:
    """The column that says whether a pair means the same."""
    columns = [column for column in range(table.width) if _holds_verdicts(table, column)]
    if len(columns) > 1:
        columns = [column for column in columns if column in table.named("label")] or columns
    if len(columns) > 1 and len(table.head) > 3:  # in fewer rows, row numbers look like verdicts
        raise UserError("has several columns of 0 and 1; name the right one with --label-column", table.path)
    return columns[-1] if columns else None


def without_sentences(table: Table, verdict: int | None) -> set[int]:
    """The columns of a table of pairs to pass over. Any other holds sentences, even one that only later rows fill."""
    described = set(table.named(*_DESCRIBING))
    if verdict is not None:
        described.add(verdict)
    if not table.head:
        raise UserError("has a header but no rows; add some", table.path)
    filled = _filled(table)
    worded = [column for column in filled if column not in described and not _is_numeric(table.values(column))]
    texts = _sentence_columns(table, worded)

    has_lists = any(isinstance(row.cell(column), list) for row in table.head for column in worded)
    if len(texts) < 2 and not has_lists and not any(holds_lists(table, column) for column in texts):
        if len(filled) < 2:
            raise UserError("has one column; put paraphrases side by side, parted by tabs or commas", table.path)
        remedy = "if rows with one label mean the same, name the columns with --text-column and --label-column"
        raise UserError(f"has a column that looks like labels or answers, not paraphrases; {remedy}", table.path)
    for column in filled:
        if verdict is None and column not in texts and _may_grade(table, column, texts):
            remedy = "write 1 for paraphrases and 0 for others there, or else remove the column"
            raise UserError(f"column {column + 1} seems to grade the pairs; {remedy}", table.path)
    return described.union(filled).difference(texts)


def _find_label(table: Table, text: int, similar: list[int]) -> int | None:
    """A row with its own wordings is an intent by itself, so there a category is no label."""
    nested = {column for row in table.head for column, cell in enumerate(row.cells) if isinstance(cell, list | dict)}
    filled = [column for column in _filled(table) if column not in (text, *similar, *nested)]
    named = table.named("intent") if similar else table.named("intent", "category", "label")
    columns = [column for column in filled if column in named]
    if not columns and not similar:
        unknown = [column for column in filled if column not in table.named(*_DESCRIBING)]
        columns = [column for column in unknown if _repeats(table, column)]
        if len(filled) == 1 and not columns:
            columns = [column for column in unknown if _holds_labels(table, column, [column, text])]
    if len(columns) > 1:
        remedy = f"name one of {_listed(table, columns)} with --label-column, or say --label-column {NO_LABELS}"
        raise UserError(f"does not show which column holds the labels; {remedy}", table.path)
    return columns[0] if columns else None


def _holds_labels(table: Table, column: int, among: list[int]) -> bool:
    """Labels are not Chinese; or they ask nothing, and are short or often repeated beside the sentences."""
    values = table.values(column)
    if len(among) < 2 or _is_numeric(values) or _share_of_questions(values) > 0.75:
        return False
    longest = max(_mean_length(table.values(other)) for other in among)
    is_short = _mean_length(values) <= min((0.8 if _repeats(table, column) else 0.5) * longest, _LABEL_LENGTH)
    is_common = _repeats(table, column, 0.5) and not all(_repeats(table, other) for other in among)
    return _is_foreign(table, column, among) or is_short or is_common


def _holds_answers(table: Table, column: int, among: list[int]) -> bool:
    """Whether a column is unlike a paraphrase of its neighbours: it asks nothing where they ask, or is far shorter."""
    values, neighbours = table.values(column), [table.values(other) for other in among[:3]]
    asking = [_share_of_questions(cells) > 0.75 for cells in neighbours]
    if len(values) > 2 and any(asking) and _share_of_questions(values) < 0.25:
        return True
    repeats = _repeats(table, column, 0.7)
    if (repeats and all(asking)) or any(holds_lists(table, other) for other in among[:3]):
        return False  # a standard question beside its wordings
    return _mean_length(values) < (0.7 if repeats else 0.45) * max(map(_mean_length, neighbours))


def _holds_verdicts(table: Table, column: int) -> bool:
    is_verdict = [value.lower() in VERDICTS for value in table.values(column)]
    return column not in table.named("other", "answer") and _is_full(table, column) and fmean(is_verdict) > 0.5


def _sentence_columns(table: Table, worded: list[int]) -> list[int]:
    named = [column for column in worded if column in table.named("sentence")]
    if len(named) < 2:
        full = [column for column in worded if _is_full(table, column)]  # the others end the larger groups
        unlike = [c for c in full if _holds_labels(table, c, worded) or _holds_answers(table, c, worded)]
        return [column for column in worded if column not in unlike]
    titled = [column for column, name in enumerate(table.header or ()) if name]
    texts = [column for column in worded if column in named or column not in titled]
    return [column for column in texts if not _is_foreign(table, column, texts)]  # `source` may name an origin


def _is_foreign(table: Table, column: int, among: list[int]) -> bool:
    """Whether a column that most rows fill has no Chinese, though another has."""
    chinese = [other for other in among if any(map(has_han, table.values(other)))]
    return bool(chinese) and column not in chinese and _is_full(table, column)


def _may_grade(table: Table, column: int, texts: list[int]) -> bool:
    """Whether a column might judge the pairs in terms that we do not know, such as 3.5 or `neutral`."""
    if column in table.named("label", "grade"):
        return True
    if column in table.named(*_DESCRIBING):
        return False
    values = table.values(column)
    is_distinct = len(set(values)) == len(values)
    if not _is_numeric(values):
        return not is_distinct and len(set(values)) <= _MAX_VERDICT_WORDS
    leads = column < min(texts, default=0)
    return not (is_distinct and all(map(str.isdecimal, values)) and (leads or len(values) > _MAX_VERDICT_WORDS + 1))


def _filled(table: Table) -> list[int]:
    return sorted(
        {
            column
            for row in table.head
            if not table.is_ragged(row)
            for column in range(len(row.cells))
            if row.text(column)
        }
    )


def _is_full(table: Table, column: int) -> bool:
    return 2 * len(table.values(column)) >= len(table.head) > 0


def _repeats(table: Table, column: int, share: float = 0.89) -> bool:
    """Whether at most this share of a column's values are distinct."""
    return len(set(table.values(column))) <= share * len(table.values(column))


def _is_numeric(values: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, values))


def _share_of_questions(values: list[str]) -> float:
    return fmean(_QUESTION.search(value) is not None for value in values)


def _mean_length(values: list[str]) -> float:
    return fmean(map(len, values))


def _listed(table: Table, columns: list[int]) -> str:
    names = dict(enumerate(table.header or ()))
    return ", ".join(str(names.get(column) or f"{column + 1} ({table.values(column)[0][:12]})") for column in columns)

"""Which columns of a table of pairs hold sentences, and which says whether they mean the same.

Names in the header decide where they can, and the first rows' contents otherwise. A doubtful table is refused,
because training on answers, or on pairs that differ in meaning, gives a model that is wrong without showing it.
"""

import re
from statistics import fmean

from gaixie.errors import UserError
from gaixie.tables import Table, has_han

VERDICTS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "是", "相似", "相同", "同义"], True),
    **dict.fromkeys(["0", "0.0", "-1", "false", "no", "n", "否", "不相似", "不同", "不同义"], False),
}
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")

_QUESTION = re.compile(r"[?？吗嗎么麼呢哪啥谁誰几幾咋怎]|如何|为何|多[少久]|是否|能否|可否|(.) ?[不没] ?\1")
_MAX_VERDICT_WORDS = 5  # a column with more distinct values is not a judgement of the pair


def find_verdict(table: Table) -> int | None:
    """The column that says whether a pair means the same."""
    columns = [column for column in range(table.width) if _holds_verdicts(table, column)]
    if len(columns) > 1:
        columns = [column for column in columns if column in table.named("label")] or columns
    if len(columns) > 1 and len(table.head) > 3:  # in fewer rows, row numbers look like verdicts
        raise UserError("has several columns of 0 and 1; name the right one with --label-column", table.path)
    return columns[-1] if columns else None


def without_sentences(table: Table, verdict: int | None) -> set[int]:
    """The columns to pass over. Any other holds sentences, even one that only later rows fill."""
    described = {column for role in ("label", "grade", "intent", "other") for column in table.named(role)}
    if verdict is not None:
        described.add(verdict)
    if not table.head:
        raise UserError("has a header but no rows; add some", table.path)
    filled = [column for column in range(table.width) if table.values(column)]
    worded = [column for column in filled if column not in described and not _is_numeric(table.values(column))]
    texts = _sentence_columns(table, worded)

    if len(texts) < 2 and not any(isinstance(cell, list) for row in table.head for cell in row.cells):
        if len(filled) < 2:
            raise UserError("has one column; put paraphrases side by side, parted by tabs or commas", table.path)
        remedy = "if rows with one label mean the same, name the columns with --text-column and --label-column"
        raise UserError(f"has a column that looks like labels or answers, not paraphrases; {remedy}", table.path)
    for column in filled:
        if verdict is None and column not in texts and _may_grade(table, column, texts):
            remedy = "write 1 for paraphrases and 0 for others there, or else remove the column"
            raise UserError(f"column {column + 1} seems to grade the pairs; {remedy}", table.path)
    return described.union(filled).difference(texts)


def _holds_verdicts(table: Table, column: int) -> bool:
    is_verdict = [value.lower() in VERDICTS for value in table.values(column)]
    return column not in table.named("other") and _is_full(table, column) and fmean(is_verdict) > 0.5


def _sentence_columns(table: Table, worded: list[int]) -> list[int]:
    named = [column for column in worded if column in table.named("sentence")]
    if len(named) < 2:
        return [column for column in worded if not _looks_like_labels(table, column, worded)]
    titled = [column for column, name in enumerate(table.header or ()) if name]
    texts = [column for column in worded if column in named or column not in titled]
    return [column for column in texts if not _is_foreign(table, column, texts)]  # `source` may name an origin


def _looks_like_labels(table: Table, column: int, worded: list[int]) -> bool:
    """Labels and answers are not Chinese, or not questions, where their neighbours are; or they are much shorter."""
    values = table.values(column)
    if not _is_full(table, column):
        return False  # the last members of the larger groups
    neighbours = [table.values(other) for other in worded[:3]]
    asking = [_share_of_questions(cells) > 0.75 for cells in neighbours]
    if _is_foreign(table, column, worded) or (len(values) > 2 and any(asking) and _share_of_questions(values) < 0.25):
        return True
    repeats = len(set(values)) <= 0.7 * len(values)
    if repeats and all(asking):
        return False  # a standard question beside each of its wordings
    return _mean_length(values) < (0.7 if repeats else 0.45) * max(map(_mean_length, neighbours))


def _is_foreign(table: Table, column: int, among: list[int]) -> bool:
    """Whether a column that most rows fill has no Chinese, though another has."""
    chinese = [other for other in among if any(map(has_han, table.values(other)))]
    return bool(chinese) and column not in chinese and _is_full(table, column)


def _may_grade(table: Table, column: int, texts: list[int]) -> bool:
    """Whether a column might judge the pairs in terms that we do not know, such as 3.5 or `neutral`."""
    if column in table.named("intent") + table.named("other"):
        return False
    if column in table.named("label") + table.named("grade"):
        return True
    values = table.values(column)
    is_distinct = len(set(values)) == len(values)
    if not _is_numeric(values):
        return not is_distinct and len(set(values)) <= _MAX_VERDICT_WORDS
    leads = column < min(texts, default=0)
    return not (is_distinct and all(map(str.isdecimal, values)) and (leads or len(values) > _MAX_VERDICT_WORDS + 1))


def _is_full(table: Table, column: int) -> bool:
    return 2 * len(table.values(column)) >= len(table.head) > 0


def _is_numeric(values: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, values))


def _share_of_questions(values: list[str]) -> float:
    return fmean(_QUESTION.search(value) is not None for value in values)


def _mean_length(values: list[str]) -> float:
    return fmean(map(len, values))

"""Finding the lines of a chat log that reword a FAQ's questions, and the common ones that no question covers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gaixie.errors import UserError
from gaixie.progress import progress
from gaixie.tables import has_han, read_table
from gaixie.tables.headers import bare
from paraphrase.corpus.columns import find_text
from paraphrase.faq.document import LOG, Addition
from paraphrase.faq.expansion import Expansion, Known
from paraphrase.faq.meaning import Judge
from paraphrase.language.normal_forms import core, simplified
from paraphrase.language.personal import is_personal
from paraphrase.language.retrieval import Index

MAX_LINES = 2_000_000
BUDGET = 25_000  # pairs to score for additions
MOST_ADDED, MOST_TRIED = 20, 100  # lines for one question
GAPS = 20

_LONGEST = 60  # characters in a line that can be one question
_NEAR, _INTENTS_TRIED = 0.08, 2  # a line is tried on this many questions, if its cosine with them is this high
_ROUND = 200  # pairs scored between two looks at the budget
_LEADERS, _ALIKE, _GROUPS_TRIED = 3000, 0.45, 150
_MESSAGES = ("内容", "消息", "消息内容", "聊天内容", "content", "message", "msg")  # names of a log's column
_SPEAKER = re.compile(r"^\s*[^\d\s:：，,？?。][^\s:：，,？?。]{0,11}(?:(?<!\d)[:：]|[:：](?!\d))")
_AGENT = re.compile(r"\s*(客服|机器人|卖家|商家|坐席|答|(?i:a|agent|bot|assistant))\d*\s*([:：]|$)")
_TIME = re.compile(r"^\s*\[?(\d{4}[-/]\d\d?[-/]\d\d?[ T]?)?\d\d?:\d\d(:\d\d)?\]?\s+")


class Gap(NamedTuple):
    """Lines that are spelt alike and match no question, the most typical first."""

    times: int
    lines: list[str]


def read_log(path: Path, column: str | None = None, encoding: str | None = None) -> Iterator[str]:
    """Plain lines, or a table's column of messages. Rows whose speaker is the agent are left out."""
    table = read_table(path, encoding, [column, *_MESSAGES])
    column = column or next((name for name in table.header or () if bare(str(name)) in _MESSAGES), None)
    at = table.column(column) if column else find_text(table, flag="--log-column")
    for number, row in enumerate(table.rows):
        if number == MAX_LINES:
            raise UserError(f"has over {MAX_LINES:,} lines; give the latest part", path)
        speakers = (row.text(other) for other in range(at))
        if not any(_AGENT.fullmatch(one) for one in speakers) and not table.is_ragged(row):
            yield row.text(at)


def mine(expansion: Expansion, judge: Judge, lines: Iterable[str], budget: int = BUDGET) -> list[Gap]:
    """Offers to `expansion` the lines that mean one of its questions, and gives the commonest gaps."""
    counts = _usable(lines)
    fresh = [line for line in counts if not expansion.knows(line)]
    # The rewrites that were added find lines that share no word with the question itself.
    wordings = [(at, text) for at, one in enumerate(expansion.questions) if not one.is_added for text in one.texts]
    known = Known([*wordings, *((at, one.text) for at, added in expansion.added.items() for one in added)])
    matched = _add_lines(expansion, judge, _candidates(known, fresh), budget)
    return _gaps(expansion, judge, known, {line: counts[line] for line in fresh if line not in matched})


def _usable(lines: Iterable[str]) -> dict[str, int]:
    """Each distinct message in its commonest spelling, with its count, commonest first."""
    spellings, counts = dict[str, str](), Counter[str]()
    for given, times in Counter(_TIME.sub("", line) for line in lines if len(line) <= 2 * _LONGEST).most_common():
        line = " ".join(_SPEAKER.sub("", given).split())
        if len(line) <= _LONGEST and has_han(line) and not _AGENT.match(given) and not is_personal(given):
            counts[spellings.setdefault(core(simplified(line)), line)] += times
    return {line: times for line, times in counts.most_common() if len(core(line)) > 1}


def _candidates(known: Known, lines: list[str]) -> list[tuple[int, str]]:
    """Questions beside lines: each question's nearest line, then each one's second nearest, and so on."""
    near = defaultdict(list)
    for line, found in zip(lines, known.nearest(lines, 4 * _INTENTS_TRIED, _NEAR), strict=True):
        cosines = {number: cosine for number, _, cosine in reversed(found)}
        for place, number in enumerate(sorted(cosines, key=lambda number: -cosines[number])[:_INTENTS_TRIED]):
            near[number].append((-cosines[number] / (1 + place / 2), line))
    ranked = [
        (rank, distance, number, line)
        for number, found in near.items()
        for rank, (distance, line) in enumerate(sorted(found)[:MOST_TRIED])
    ]
    return [(number, line) for _, _, number, line in sorted(ranked)]


def _add_lines(expansion: Expansion, judge: Judge, candidates: list[tuple[int, str]], budget: int) -> set[str]:
    """Scores candidates in order until the budget is spent. Gives the lines that match a question."""
    matched, added, start = set[str](), Counter[int](), judge.spent
    waiting = ((number, line) for number, line in candidates if added[number] < MOST_ADDED and line not in matched)
    with progress("searching the logs", min(budget, len(candidates))) as report:
        while judge.spent - start < budget and (batch := list(islice(waiting, _ROUND))):
            pairs = {(number, line): (expansion.questions[number].text, line) for number, line in batch}
            chances, offers = judge.agreements(list(pairs.values())), []
            for number, line in sorted(batch, key=lambda one: -chances.get(pairs[one], 0)):
                if pairs[number, line] in chances and line not in matched:
                    matched.add(line)
                    if added[number] < MOST_ADDED:
                        added[number] += 1
                        offers.append(
                            (number, Addition(line, round(math.log(chances[pairs[number, line]]), 2) + 0.0, LOG))
                        )
            added.subtract(dropped.number for dropped in expansion.offer(offers) if dropped)
            report(judge.spent - start)
    return matched


def _gaps(expansion: Expansion, judge: Judge, known: Known, counts: dict[str, int]) -> list[Gap]:
    gaps: list[Gap] = []
    for group in islice(_groups(counts), _GROUPS_TRIED):
        (near,) = known.nearest(group.lines[:1], 6)
        questions = list(dict.fromkeys(expansion.questions[number].text for number, _, _ in near))[:3]
        if not judge.agreements([(question, group.lines[0]) for question in questions]):
            gaps.append(group)
            if len(gaps) == GAPS:
                break
    return sorted(gaps, key=lambda gap: -gap.times)


def _groups(counts: dict[str, int]) -> Iterator[Gap]:
    """Groups of lines around the commonest ones, largest first. A line that came once, alone, is no group."""
    lines, members = list(counts), defaultdict(list)
    for line, near in zip(lines, Index(lines[:_LEADERS]).nearest(lines, 5, _ALIKE), strict=True):
        for at, _ in near:
            members[lines[at]].append(line)
    taken = set[str]()
    for leader in sorted(members, key=lambda leader: (-sum(map(counts.__getitem__, members[leader])), -counts[leader])):
        group = [line for line in dict.fromkeys([leader, *members[leader]]) if line not in taken]
        if leader not in taken and (times := sum(map(counts.__getitem__, group))) > 1:
            taken.update(group)
            yield Gap(times, group)

"""Learning substitutions: edits that several clusters make, that negative pairs do not, and that are no accident."""

from collections import Counter, defaultdict
from math import sqrt

import numpy as np

from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.substitutions import Edit, Phrase, without
from paraphrase.language import grammar
from paraphrase.training.edits import PairEdits, find_edits

_MAX_WORDS = 3  # on one side of an edit
_MAX_CONTRADICTED = 0.15  # pairs labelled 0 that make an edit, per cluster that supports it
_MIN_AFFINITY = 0.15  # how much of each side's changing is into the other
_MIN_SHARE = 0.02  # how many of a content word's clusters change it so
_MIN_SHARE_OF_CHARACTER = 0.25  # the same for a word of one character, which has many senses: 看 is seldom 观看
_MIN_CLUSTERS = 2  # one alone may be a loose intent, not a paraphrase
_DOUBT = 4  # unseen changes credited to every phrase, so that rare ones need more proof


def learn_edits(corpus: Corpus, pairs: np.ndarray, edits: PairEdits) -> list[Edit]:
    """The substitutions that some of a corpus's pairs vouch for, given those pairs' `edits`."""
    support = _support(pairs, edits)
    negative = find_edits(corpus, corpus.negatives)
    against = Counter(negative.distinct[edit] for edit in negative.which.tolist() if edit >= 0)
    changes: Counter[Phrase] = Counter()
    for (removed, _), count in support.items():
        changes[removed] += count
    _, firsts = np.unique(pairs[:, 2], return_index=True)
    spread = Counter(word for sentence in pairs[firsts, 0] for word in set(corpus.sentence(sentence)))

    def is_synonymy(edit: Edit, count: int) -> bool:
        # Two words that merely come and go often will meet by chance; synonyms mostly change into each other.
        affinity = count / sqrt((changes[edit[0]] + _DOUBT) * (changes[edit[1]] + _DOUBT))
        words = edit[0] + edit[1]
        if _is_lone_character(edit[0]) and count < _MIN_SHARE_OF_CHARACTER * spread[words[0]]:
            return False
        chances = [spread[word] for word in words if grammar.tag(word) in grammar.NOUNS]
        if len(words) == 2:
            chances.append(min(spread[word] for word in words))
        return affinity >= _MIN_AFFINITY and count >= _MIN_SHARE * max(chances, default=0)

    learned: dict[str, list[Edit]] = defaultdict(list)  # by the first word removed
    for edit, count in sorted(support.items(), key=lambda item: (-item[1], item[0])):
        if (
            count >= _MIN_CLUSTERS
            and against[edit] + against[edit[::-1]] <= _MAX_CONTRADICTED * count
            and _keeps_facts(edit)
            and (_asks_the_same(edit) or is_synonymy(edit, count))
            and not any(_holds(edit, part) for word in edit[0] for part in learned[word])
        ):
            learned[edit[0][0]].append(edit)
    return [edit for edits in learned.values() for edit in edits]


def _support(pairs: np.ndarray, edits: PairEdits) -> Counter[Edit]:
    """In how many clusters each small edit is made, in either direction."""
    occurrences = {
        (direction, cluster)
        for index, cluster in zip(edits.which.tolist(), pairs[:, 2].tolist(), strict=True)
        if index >= 0 and max(map(len, edit := edits.distinct[index])) <= _MAX_WORDS
        for direction in (edit, edit[::-1])
    }
    return Counter(edit for edit, _ in occurrences)


def _is_lone_character(phrase: Phrase) -> bool:
    return len(phrase) == 1 and len(phrase[0]) == 1


def _holds(edit: Edit, part: Edit) -> bool:
    """怎么 + 最 → 如何 is 怎么 → 如何 with a word lost, not an edit of its own."""
    return without(edit[0], part[0]) is not None and without(edit[1], part[1]) is not None


def _keeps_facts(edit: Edit) -> bool:
    removed, added = edit
    facts = [sorted(fact for word in side for fact in grammar.facts(word)) for side in edit]
    persons = [{word.replace("您", "你") for word in side if word in grammar.PERSONS} for side in edit]
    return (
        bool(removed and added)
        and facts[0] == facts[1]
        and not grammar.are_opposed("".join(removed), "".join(added))
        and persons[0] == persons[1]
        and not any(map(grammar.is_literal, removed + added))
        and not any(map(grammar.is_name, removed))  # an added one may be a common word that jieba mistook, as 贵宾 is
        and any(map(grammar.asks_openly, removed)) <= any(map(grammar.asks_openly, added))
    )


def _asks_the_same(edit: Edit) -> bool:
    """Whether an edit trades one question word for another of its kind, as 能…吗 → 能不能 does."""
    kinds = [[grammar.question_kind(word) for word in side if word not in grammar.MODALS] for side in edit]
    modal = [any(word in grammar.MODALS or word[0] in "能可会要" for word in side) for side in edit]
    return kinds[0] == kinds[1] and len(kinds[0]) == 1 and None not in kinds[0] and modal[0] == modal[1]

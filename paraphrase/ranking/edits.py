"""The very edits that a rewrite makes, by name, so that labels can speak of each; and which the lexicon lists."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise, product

import rjieba

from paraphrase.generators import lexicon
from paraphrase.language.grammar import tag
from paraphrase.language.normal_forms import content_characters, key
from paraphrase.ranking.evidence import framed, ngrams, words

_FEW_PAIRS = 9  # of a dropped and an added word; among more, most are chance
_UNLISTED = 12  # stands for the rank of a substitute that the lexicon lacks


def of_meaning(source: str, rewrite: str) -> Iterator[str]:
    """What is dropped, what is added, and what takes the place of what."""
    before, after = framed(source), framed(rewrite)
    dropped, added = words(source) - words(rewrite), words(rewrite) - words(source)
    yield from (f"-{one}" for one in dropped | {*before, *ngrams(before, 2)} - {*after, *ngrams(after, 2)})
    yield from (f"+{one}" for one in added | set(after) - set(before))
    if len(dropped) * len(added) <= _FEW_PAIRS:
        yield from map(">".join, product(dropped, added))
    yield from (f"{old}=>{new}" for old, new, _ in _swaps(source, rewrite))


def of_wording(source: str, rewrite: str) -> Iterator[str]:
    """The new n-grams, the new neighbours by word and by part of speech, and what each new word goes with."""
    before, after = framed(source), framed(rewrite)
    yield from (gram for size in (2, 3) for gram in ngrams(after, size) if gram not in before)
    old, new = (["^", *filter(key, rjieba.cut(text)), "$"] for text in (source, rewrite))
    tags, joints = ["^", *map(tag, new[1:-1]), "$"], set(pairwise(old))
    for at, (left, right) in enumerate(pairwise(new)):
        if (left, right) not in joints:
            yield from (f"{left} {right}", f"{left} /{tags[at + 1]}", f"/{tags[at]} {right}")
            yield f"/{tags[at]}/{tags[at + 1]} {left in old} {right in old}"
            yield from ("/".join(tags[at - 1 : at + 2]), "/".join(tags[at : at + 3]) + ".")
    yield from (f"{one}&{other}" for one, other in combinations(new[1:-1], 2) if one not in old or other not in old)


def listed(source: str, rewrite: str) -> list[float]:
    """How much of the change the lexicon explains, forwards and then either way, and by how safe a substitute."""
    forward, backward = _swaps(source, rewrite), [(old, new, rank) for new, old, rank in _swaps(rewrite, source)]
    features: list[float] = []
    for swaps in (forward, forward + backward):
        olds, news, ranks = zip(*swaps or [("", "", _UNLISTED)], strict=True)
        features += [len(swaps), min(ranks), max(ranks)]
        for one, other, explained in ((source, rewrite, "".join(olds)), (rewrite, source, "".join(news))):
            left = set(key(one)) - set(key(other) + explained)
            features += [len(left), len(left & content_characters(one))]
    whole = [
        (len(old), len(new), rank) for old, new, rank in forward if key(source).replace(old, new, 1) == key(rewrite)
    ]
    return [*features, len(whole), *max(whole, default=(0, 0, _UNLISTED))]


@lru_cache(1024)  # both the edits and the measures ask
def _swaps(source: str, rewrite: str) -> list[tuple[str, str, int]]:
    """Each entry of the lexicon that has given way to a substitute, with that substitute and its rank."""
    return [
        (old, new, rank)
        for (start, end), substitutes in lexicon.bundled().occurrences(source)
        for old in [source[start:end]]
        for rank, new in enumerate(substitutes)
        if rewrite.count(new) > source.count(new) and (rewrite.count(old) < source.count(old) or old in new)
    ]

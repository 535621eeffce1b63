"""The bundled lexicon: one word or phrase at a time replaced by a substitute that fits most of its places."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

from gaixie.files import bundled as bundled_data
from gaixie.segmenting import Segmenter
from paraphrase.generators.synonyms import Synonyms
from paraphrase.language.sentence import Sentence

LEXICON = bundled_data(str(Path(__file__).parent), "lexicon")
_MOST_SWAPS = 200  # only a very long sentence has more, and each would be slow to score


def swaps(sentence: Sentence, frames: Sequence[str] = ()) -> list[str]:
    """Each word's first substitute, then each word's second, and so on.

    `frames` are other wordings of the sentence. Each substitute goes into one of them too, for a change of form.
    """
    if not sentence.is_mandarin():
        return []
    rewrites = []
    members = bundled().members(sentence.text, Segmenter(), sentence.protected, overlapping=True)
    by_word = [[(span, other) for other in others] for span, others in members]
    for turn, ((start, end), other) in enumerate(filter(None, chain(*zip_longest(*by_word)))):
        rewrites.append(sentence.text[:start] + other + sentence.text[end:])
        if frames and (frame := frames[turn % len(frames)]).count(word := sentence.text[start:end]) == 1:
            rewrites.append(frame.replace(word, other))
    return rewrites[:_MOST_SWAPS]


@cache
def bundled() -> Synonyms:
    lines = (line for file in sorted(LEXICON.glob("*.tsv")) for line in file.read_text("utf-8").splitlines())
    return Synonyms(line.replace("\t", "=>", 1) for line in lines)

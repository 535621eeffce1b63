"""From sentences to results: protect, pool the candidates, check their facts, score them, and choose a varied set."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from gaixie.cores import CORES
from gaixie.progress import progress
from paraphrase.generators import lexicon, phrasebook
from paraphrase.generators.gru.generator import GruGenerator
from paraphrase.generators.gru.model import Model
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language.normal_forms import core
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import Terms
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.options import Options
from paraphrase.ranking.facts import Facts
from paraphrase.ranking.scorer import Scorer
from paraphrase.ranking.selection import choose
from paraphrase.results import Candidate, Origin, Paraphrase
from paraphrase.transformer import runtime

log = logging.getLogger(__name__)

_GRU_CANDIDATES = 3  # beside the rewriter's; the rest differ little
_QUICK_TEXTS, _THOROUGH_TEXTS = 5000, 16 * CORES  # at once
_SLOW_JOB = "rewording (--fast is far quicker, with fewer new words)"


class Pipeline:
    """`vocabulary` lists terms that stay whole, beside those that the model was trained with."""

    def __init__(self, model: Model, vocabulary: Iterable[str] = ()) -> None:
        self.model, self.gru = model, GruGenerator(model)
        self._vocabulary = Terms([*model.segmenter.terms, *vocabulary])

    def stream(
        self, texts: Sequence[str], options: Options, slots: Sequence[Sequence[str]] | None = None
    ) -> Iterator[list[Candidate]]:
        """For each text its results, best first, then the refused candidates. `slots` are each text's kept terms."""
        asked = list(zip(texts, map(tuple, slots or [()] * len(texts)), strict=True))
        size, job = (_THOROUGH_TEXTS, _SLOW_JOB) if options.uses_transformer else (_QUICK_TEXTS, "rewording")
        with progress(job, len(asked)) as report:
            for start in range(0, len(asked), size):
                part = asked[start : start + size]
                usable = {one: sentence for one in dict.fromkeys(part) if (sentence := self._protect(*one, options))}
                answers = dict(zip(usable, self._answer(list(usable.values()), options), strict=True))
                yield from (list(answers.get(one, ())) for one in part)
                report(start + len(part))

    def _pool(
        self, sentence: Sentence, from_gru: Iterator[Paraphrase], wordings: Sequence[str], n: int
    ) -> list[Candidate]:
        """The candidates for `n` results."""
        frames = [text for text, _ in islice(from_gru, _GRU_CANDIDATES)]
        sources: dict[Origin, list[str]] = {
            "phrasebook": [sentence.with_ending(text) for text in wordings],  # first, so that none is lost as a repeat
            "substitution": self.gru.substituted(sentence),
            "gru": frames,
            "rewriter": Rewriter(runtime.bundled()).rewrites(sentence, n),
            "lexicon": lexicon.swaps(sentence, frames),
        }
        return [Candidate(text, origin) for origin, texts in sources.items() for text in texts]

    def _protect(self, text: str, slots: Sequence[str], options: Options) -> Sentence | None:
        if is_too_long(text):
            log.warning("%s… is over %d characters long, so it gets no paraphrases", text[:20], MAX_CHARACTERS)
            return None
        sentence = Sentence(text, [options.keep, Terms(slots)], [self._vocabulary])
        return sentence if sentence.text else None

    def _answer(self, sentences: list[Sentence], options: Options) -> list[list[Candidate]]:
        if not options.uses_transformer or not sentences:
            from_gru = self.gru.rewrites(sentences, options.width, strict=options.guards == "strict")
            return [self._quickly(*one, options) for one in zip(sentences, from_gru, strict=True)]
        with ThreadPoolExecutor(CORES) as workers:
            loading = workers.submit(Scorer.bundled), workers.submit(phrasebook.bundled)  # slow the first time
            from_gru = self.gru.rewrites(sentences, options.width, strict=True)
            loading[0].result()
            wordings = loading[1].result().wordings([sentence.text for sentence in sentences])
            return list(workers.map(self._thoroughly, sentences, from_gru, wordings, [options] * len(sentences)))

    def _quickly(self, sentence: Sentence, from_gru: Iterator[Paraphrase], options: Options) -> list[Candidate]:
        """The GRU's rewrites in its critic's order, after the user's own."""
        trusted, facts = self._trusted(sentence, options), Facts(sentence)
        # The critic refuses any substitute that it has not seen, so these have their facts checked and no more.
        taught = [Candidate(text, "substitution", 0.0) for text in self.gru.substituted(sentence)]
        taught = list(_checked(facts, taught, trusted))
        trusted += [one for one in taught if not one.refusal]
        found = [one for one in taught if one.refusal]
        pool = (Candidate(text, "gru", score) for text, score in from_gru)
        for candidate in _checked(facts, pool, trusted, strict=options.guards == "strict"):
            found.append(candidate)
            if sum(not one.refusal for one in found) == options.n:
                break
        return _finished(sentence, choose(sentence.text, trusted, found, options.n, varied=False))

    def _thoroughly(
        self, sentence: Sentence, from_gru: Iterator[Paraphrase], wordings: Sequence[str], options: Options
    ) -> list[Candidate]:
        trusted, pool = self._trusted(sentence, options), self._pool(sentence, from_gru, wordings, options.n)
        found = Scorer.bundled().sift(sentence.text, list(_checked(Facts(sentence), pool, trusted)), options.n)
        return _finished(sentence, choose(sentence.text, trusted, found, options.n))

    def _trusted(self, sentence: Sentence, options: Options) -> list[Candidate]:
        """The user's own words, which nothing vetoes: listed synonyms, and the pairs that the model was trained on."""
        swapped = options.synonyms.rewrites(sentence.text, self.model.segmenter, sentence.kept)
        trusted = [Candidate(text, "synonym", 0.0) for text in swapped]
        trusted += [Candidate(text, "trained", 0.0) for text in self.gru.remembered(sentence)]
        kept = sentence.pieces(sentence.kept)
        distinct = {core(one.text): one for one in trusted if all(piece in one.text for piece in kept)}
        return [one for identity, one in distinct.items() if identity != core(sentence.text)]


def _checked(
    facts: Facts, pool: Iterable[Candidate], known: list[Candidate], *, strict: bool = True
) -> Iterator[Candidate]:
    """Each distinct candidate, refused if it changes a fact. Loose guards rely on the GRU's constraints alone."""
    seen = {core(one.text) for one in known}
    for candidate in pool:
        if (identity := core(candidate.text)) not in seen:
            seen.add(identity)
            yield candidate.refused(facts.refusal(candidate.text) if strict else None)


def _finished(sentence: Sentence, candidates: list[Candidate]) -> list[Candidate]:
    ordered = sorted(candidates, key=lambda one: (one.refusal is not None, one.score is None, -(one.score or 0)))
    return [one._replace(text=sentence.in_own_script(one.text)) for one in ordered]

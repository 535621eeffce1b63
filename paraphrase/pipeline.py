"""From sentences to results: protect, pool the candidates, check their facts, score them, and choose a varied set."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import islice

from threadpoolctl import threadpool_limits

from gaixie.cores import CORES
from gaixie.progress import progress
from paraphrase.generators import lexicon, phrasebook
from paraphrase.generators.gru.generator import GruGenerator
from paraphrase.generators.gru.model import Model
from paraphrase.generators.rewriter import Rewriter
from paraphrase.language import encoder
from paraphrase.language.normal_forms import core
from paraphrase.language.sentence import Sentence
from paraphrase.language.spans import Terms
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.options import Options
from paraphrase.ranking import scorer, selection
from paraphrase.ranking.facts import Facts
from paraphrase.results import Candidate, Origin, Paraphrase
from paraphrase.transformer import runtime

log = logging.getLogger(__name__)

_GRU_CANDIDATES = 3  # beside the rewriter's; the rest differ little
_LEAST_BRANCHES = 7  # in the rewriter's beam, which otherwise has one for each result asked for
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

    def _protect(self, text: str, slots: Sequence[str], options: Options) -> Sentence | None:
        if is_too_long(text):
            log.warning("%s… is over %d characters long, so it gets no paraphrases", text[:20], MAX_CHARACTERS)
            return None
        sentence = Sentence(text, [options.keep, Terms(slots)], [self._vocabulary])
        return sentence if sentence.text else None

    def _answer(self, sentences: list[Sentence], options: Options) -> list[list[Candidate]]:
        if not options.uses_transformer or not sentences:
            from_gru = self.gru.rewrites(sentences, options.width, strict=options.guards == "strict")
            answers = {sentence: self._quickly(sentence, rewrites, options) for sentence, rewrites in from_gru}
            return [answers[sentence] for sentence in sentences]
        with ThreadPoolExecutor(CORES) as workers, threadpool_limits(1, "blas"):  # idle BLAS threads spin
            loading = [workers.submit(part.bundled) for part in (phrasebook, runtime, lexicon, scorer)]
            by_gru = dict(self.gru.rewrites(sentences, options.width, strict=True))
            wait(loading)  # which is slow the first time
            return list(workers.map(lambda one: self._thoroughly(one, by_gru[one], options), sentences))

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
        return _finished(sentence, selection.first(trusted, found, options.n))

    def _thoroughly(self, sentence: Sentence, from_gru: Iterator[Paraphrase], options: Options) -> list[Candidate]:
        """The best of every source of candidates, by the scorer."""
        by_gru = [text for text, _ in islice(from_gru, _GRU_CANDIDATES)]
        by_rewriter = Rewriter(runtime.bundled(), encoder.bundled()).rewrites(sentence, max(options.n, _LEAST_BRANCHES))
        sources: dict[Origin, list[str]] = {
            "substitution": self.gru.substituted(sentence),
            "gru": by_gru,
            "rewriter": by_rewriter,
            "phrasebook": phrasebook.bundled().wordings(sentence),
            "lexicon": lexicon.swaps(sentence, by_gru),
        }
        pool = (Candidate(text, origin) for origin, texts in sources.items() for text in texts)
        trusted, facts, stored = self._trusted(sentence, options), Facts(sentence), scorer.thresholds()
        found = _scored(sentence.text, list(_checked(facts, pool, trusted)))
        thresholds = stored["delicate" if facts.are_delicate() else "result"], stored["only_result"]
        return _finished(sentence, selection.varied(sentence.text, trusted, found, options.n, thresholds))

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


def _scored(source: str, candidates: list[Candidate]) -> list[Candidate]:
    texts = [one.text for one in candidates if not one.refusal]
    chances = scorer.bundled().probabilities([(source, text) for text in texts])
    scores = {text: round(math.log(chance), 2) + 0.0 for text, chance in zip(texts, chances, strict=True)}
    return [one._replace(score=scores.get(one.text)) for one in candidates]


def _finished(sentence: Sentence, candidates: list[Candidate]) -> list[Candidate]:
    ordered = sorted(candidates, key=lambda one: (one.refusal is not None, one.score is None, -(one.score or 0)))
    return [one._replace(text=sentence.in_own_script(one.text)) for one in ordered]

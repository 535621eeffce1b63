"""The public class: a loaded model that rewords sentences, scores pairs and expands a FAQ."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

import embedding
from gaixie.errors import UserError
from gaixie.files import StrPath
from paraphrase.generators import Guards
from paraphrase.generators.gru.locations import find_model
from paraphrase.generators.gru.model import Model
from paraphrase.generators.synonyms import Group, Synonyms
from paraphrase.limits import MAX_CHARACTERS, is_too_long
from paraphrase.options import Options, strings
from paraphrase.pipeline import Pipeline
from paraphrase.ranking.scorer import score_pairs
from paraphrase.results import Candidate, Paraphrase, results_among


class Paraphraser:
    """`Paraphraser.load().generate(["怎么申请退款"], n=5, keep=["退款"])`"""

    def __init__(self, model: Model, vocabulary: Iterable[str] = ()) -> None:
        self.model, self.pipeline = model, Pipeline(model, vocabulary)

    @classmethod
    def load(cls, directory: StrPath | None = None, *, vectors: StrPath | None = None) -> "Paraphraser":
        """The named model, else $GAIXIE_MODEL, `model` or the bundled one. Terms listed for `vectors` stay whole."""
        return cls(Model.load(find_model(directory)), embedding.listed_terms(vectors) if vectors else ())

    def generate(
        self,
        texts: Iterable[str | None],
        n: int = 5,
        *,
        keep: Iterable[str] = (),
        beam_size: int | None = None,
        guards: Guards = "strict",
        fast: bool = False,
        synonyms: Synonyms | StrPath | Iterable[Group] | None = None,
    ) -> list[list[Paraphrase]]:
        """For each text up to `n` paraphrases, best first: fewer, or none, where no more can be trusted.

        Each of the `keep` terms that a text holds stands unchanged in its paraphrases. `synonyms` is a file or a list
        of groups. With `fast`, only the GRU rewrites: far sooner, but with few new words. Loose guards
        give more and freer results of the GRU, many of them wrong, for a person to choose from.
        """
        answers = self.explain(texts, n, keep=keep, beam_size=beam_size, guards=guards, fast=fast, synonyms=synonyms)
        return list(map(results_among, answers))

    def explain(self, texts: Iterable[str | None], n: int = 5, **options: Any) -> list[list[Candidate]]:
        """As `generate`, but each result has its origin, and the refused candidates follow with their reasons."""
        return list(self.pipeline.stream(strings(texts), Options.of(n, **options)))

    def score(self, pairs: Iterable[Sequence[str]]) -> list[float]:
        """For each pair, the probability that the second text rewords the first fluently and with the same meaning."""
        checked = []
        for pair in map(strings, pairs):
            if len(pair) != 2 or any(map(is_too_long, pair)):
                raise UserError(f"{str(pair)[:60]} is not two sentences of up to {MAX_CHARACTERS} characters each")
            checked.append((pair[0], pair[1]))
        return score_pairs(checked)

    def augment(
        self,
        rows: Any,
        n: int = 5,
        *,
        text_column: str | None = None,
        label_column: str | None = None,
        exclude: Iterable[str] = (),
        logs: Iterable[str] | None = None,
        **options: Any,
    ) -> Any:
        """A FAQ with paraphrases added, as the `augment` command does it. `options` are those of `generate`.

        `rows` is a list of dicts or a pandas frame, and so is the result. No sentence of `exclude` is added.
        `logs` are real messages, of which those that reword a question are added too.
        """
        from paraphrase.faq import frames, job  # they load the libraries for workbooks

        faq, lines = frames.Frame(rows, text_column, label_column), None if logs is None else strings(logs)
        expansion, _ = job.expand(faq, self.pipeline, Options.of(n, **options), strings(exclude), lines)
        return faq.expanded(expansion.added)

    def attention(self, text: str) -> tuple[list[str], list[str], np.ndarray] | None:
        """The words of a text and of the GRU's best paraphrase, and the weights [result, source] between them."""
        best = [one.text for one in self.explain([text], fast=True)[0] if one.origin == "gru" and not one.refusal]
        return self.pipeline.gru.attention(text, best[0]) if best else None

    def __reduce__(self) -> NoReturn:
        raise UserError("a Paraphraser cannot be pickled; call Paraphraser.load in each process, or load and then fork")

"""What the routes share: the pipeline behind its batcher, and the settings that the server was started with."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import anyio.from_thread

from gaixie.errors import UserError
from paraphrase.faq.meaning import Judge, Pair
from paraphrase.generators.synonyms import Group, Synonyms
from paraphrase.options import Options
from paraphrase.server.batcher import Batcher
from paraphrase.server.messages import Part, Settings

if TYPE_CHECKING:
    from paraphrase import Paraphraser


class Service:
    """`keep` and `synonyms` hold in every request, and `fast` in those that do not say."""

    def __init__(
        self,
        paraphraser: "Paraphraser",
        keep: Sequence[str] = (),
        synonyms: Sequence[Group] = (),
        *,
        fast: bool = False,
        load_judge: Callable[[str], Judge] = Judge.bundled,
    ) -> None:
        self._segmenter, self._keep, self._groups = paraphraser.model.segmenter, keep, synonyms
        self._load_judge = load_judge
        self.defaults = Options.of(keep=keep, synonyms=synonyms, fast=fast)
        self.batcher = Batcher(paraphraser.pipeline.stream)
        list(paraphraser.pipeline.stream(["怎么申请退款"], self.defaults))  # compiles kernels and loads weights

    def options(self, settings: Settings) -> Options:
        """Requests that add nothing to the defaults get equal options, and so can share a batch."""
        options = replace(self.defaults, n=settings.n)
        if settings.fast is not None:
            options = replace(options, fast=settings.fast)
        if settings.keep:
            options = replace(options, keep=Options.of(keep=[*self._keep, *settings.keep]).keep)
        if any(settings.synonyms):
            if not Synonyms(settings.synonyms):
                raise UserError("synonyms: no group has two words; give lists of words, or lines parted by commas")
            options = replace(options, synonyms=Synonyms([*self._groups, *settings.synonyms]))
        return options

    def judge(self, threshold: str = "same") -> Judge:
        """For use in a request's worker thread, which it ends if the client has hung up."""
        judge = self._load_judge(threshold)

        def score(pairs: Sequence[Pair]) -> list[float]:
            anyio.from_thread.check_cancelled()
            return judge.score(pairs)

        return replace(judge, score=score)

    def parts(self, source: str, rewrite: str) -> list[Part]:
        """A rewrite in runs of words, each changed from its source or not."""
        words = self._segmenter.pieces(rewrite)
        edits = SequenceMatcher(None, self._segmenter.pieces(source), words, autojunk=False).get_opcodes()
        gap = " " if self._segmenter.name == "none" else ""  # which alone leaves the spaces out of its pieces
        return [
            Part(text=gap * (start > 0) + gap.join(words[start:end]), changed=edit != "equal")
            for edit, _, _, start, end in edits
            if start < end
        ]

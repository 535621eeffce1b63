"""Writing results in each output format, and reading back the ones that can be scored."""

import json
import re
from pathlib import Path
from typing import Literal, NamedTuple

from gaixie.errors import UserError
from gaixie.files import read_lines
from gaixie.segmenting import Segmenter
from paraphrase.language.normal_forms import split_words

Format = Literal["text", "tsv", "jsonl", "paddle"]


class Paraphrase(NamedTuple):
    """A rewrite, and its score: the logarithm of a probability, so nearer to 0 is better."""

    text: str
    score: float


Origin = Literal["rewriter", "phrasebook", "lexicon", "gru", "substitution", "synonym", "trained"]


class Candidate(NamedTuple):
    """A rewrite and where it came from. It is a result unless it has a `refusal`, which says why it is not."""

    text: str
    origin: Origin
    score: float | None = None  # None if it was refused before it was scored
    refusal: str | None = None

    def refused(self, reason: str | None) -> "Candidate":
        return self._replace(refusal=reason)


def results_among(candidates: list[Candidate]) -> list[Paraphrase]:
    return [Paraphrase(one.text, one.score or 0.0) for one in candidates if not one.refusal]


def render(
    index: int, source: str, results: list[Paraphrase], form: Format, segmenter: Segmenter, *, greedy: bool
) -> str:
    """One input's results, without a final line end."""
    if form == "tsv":
        return "\t".join(re.sub(r"[\t\r\n]", " ", result.text) for result in results)
    if form == "jsonl":
        return json.dumps({"source": source, "paraphrases": [r._asdict() for r in results]}, ensure_ascii=False)
    if form == "text":
        lines = [f"  {result.score:6.2f}  {result.text}" for result in results]
        return "\n".join([source, *(lines or ["  (none)"] * bool(source.strip()))])
    words = ["".join(f" {word}" for word in [*split_words(result.text, segmenter), "<e>"]) for result in results]
    if greedy:
        return f"{index}\t{''.join(words[:1])}"
    ranked = [
        f"{rank}\t{result.score:g}\t{line}" for rank, (result, line) in enumerate(zip(results, words, strict=True))
    ]
    return "\n".join([str(index), *ranked, ""])


def render_explained(source: str, candidates: list[Candidate], form: Format) -> str:
    """One input's results with their origins, and then each refused candidate with its reason."""
    if form == "jsonl":
        results = [{"text": c.text, "score": c.score, "origin": c.origin} for c in candidates if not c.refusal]
        refused = [one._asdict() for one in candidates if one.refusal]
        return json.dumps({"source": source, "paraphrases": results, "refused": refused}, ensure_ascii=False)
    lines = [source]
    for text, origin, score, refusal in candidates:
        figure = "" if score is None else f"{score:.2f}"
        lines.append(f"  {figure:>6}  {text}  [{origin}]" + (f" refused: {refusal}" if refusal else ""))
    return "\n".join(lines)


def read_paddle_results(path: Path, encoding: str | None = None) -> list[str]:
    """The best text for each input in one of the demo's result files, at any beam size; empty where there is none."""
    best: list[str] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = line.split("\t")
        text = fields[-1].removesuffix("<e>").strip()
        if len(fields) < 3 and fields[0].strip() == str(len(best)):
            best.append(text if len(fields) == 2 else "")
        elif len(fields) == 3 and best:
            best[-1] = best[-1] or text
        elif line.strip():
            raise UserError("is not a line of a result file; write one with `generate --format paddle`", path, number)
    return best

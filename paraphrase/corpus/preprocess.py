"""From raw pairs to a `Corpus`, in one streaming pass that says what it kept and dropped."""

import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from gaixie.errors import UserError
from gaixie.segmenting import Segmenter, SegmenterName, is_segmented
from paraphrase.corpus.clusters import find_clusters, hold_out
from paraphrase.corpus.dictionary import FILES, SPECIAL, Dictionary
from paraphrase.corpus.pairs import SPLITS, Example, find_files, is_demo_output, read_examples
from paraphrase.corpus.prepared import Corpus
from paraphrase.corpus.recipe import Recipe
from paraphrase.language.normal_forms import core, simplified, split_words
from paraphrase.limits import MAX_CHARACTERS, is_too_long

log = logging.getLogger(__name__)

_MAX_PARTNERS = 8  # each member of a group is paired with this many later ones, so large groups stay linear
_TOO_LONG = f"sentences over {MAX_CHARACTERS} characters"


def preprocess(recipe: Recipe) -> Corpus:
    """Read, segment, clean and split raw data."""
    raw, dict_size = recipe.data, recipe.dict_size
    if dict_size is not None and dict_size <= len(SPECIAL):
        raise UserError(f"a dictionary of {dict_size} has no room for words; give 4 or more, or leave out -d")
    collector = _Collector(recipe.segmenter, recipe.terms)
    for split, files in find_files(raw).items():
        for file in files:
            collector.read(file, read_examples(file, recipe), split)
    splits = collector.splits()
    if not len(splits["train"]):
        raise UserError(f"holds no usable pair ({collector.losses()}); add pairs of different sentences", raw)

    words, tokens, offsets = list(collector.ids), np.asarray(collector.tokens), np.asarray(collector.offsets)
    if is_demo_output(raw):
        source, target = (Dictionary.load(raw / name, recipe.encoding) for name in FILES)
    else:
        counts = [_count_words(splits["train"][:, side], tokens, offsets, len(words)) for side in (0, 1)]
        if recipe.merge:
            counts = [counts[0] + counts[1]] * 2
        source, target = (_dictionary(words, side, dict_size) for side in counts)
    sizes = [f"{len(splits[split]):,}" for split in SPLITS]
    log.info("kept %s pairs for training, %s for validation and %s for generation", *sizes)
    log.info("left out: %s", collector.losses())
    log.info("dictionaries: %s source and %s target words", f"{len(source):,}", f"{len(target):,}")

    negatives = np.asarray(collector.pairs["negatives"]).reshape(-1, 2)
    train, test, gen = (splits[split] for split in SPLITS)
    segmenter, flags = collector.raw_text_segmenter(), (is_demo_output(raw), bool(collector.pairs["test"]))
    return Corpus(words, tokens, offsets, train, test, gen, negatives, source, target, segmenter, *flags)


class _Collector:
    """Gathers sentences as ids, and pairs as sentence numbers, in compact arrays."""

    def __init__(self, segmenter: SegmenterName | None, terms: Sequence[str]) -> None:
        self.segmenter, self.terms = segmenter, terms
        self.segmented = False
        self.ids: dict[str, int] = defaultdict(count().__next__)
        self.tokens, self.offsets, self.cores = array("i"), array("q", [0]), array("q")
        self.pairs = {name: array("i") for name in (*SPLITS, "negatives")}
        self.dropped: Counter[str] = Counter()

    def read(self, file: Path, examples: Iterator[Example], split: str) -> None:
        head = list(islice(examples, 1000))
        sample = [sentence for example in head for sentence in example.sentences]
        name = self.segmenter or ("none" if is_segmented(sample) else "jieba-rs")
        decision = "already segmented" if name == "none" else f"raw text, segmented by {name}"
        log.info("%s: %s", Path(*file.parts[-2:]), decision)
        self.segmented |= name == "none"
        segmenter = Segmenter(name, self.terms)
        store = lru_cache(1 << 18)(lambda text: self._store(text, segmenter))
        for sentences, same in chain(head, examples):
            short = [text for text in sentences if not is_too_long(text)]
            if same is None:
                self.dropped["rows with no label"] += 1
            elif len(sentences) < 2:
                self.dropped["sentences with no partner"] += 1
            elif not same:
                self.dropped["pairs labelled 0, used only as warnings"] += 1
                if split == "train" and len(short) == 2:
                    self.pairs["negatives"].extend(map(store, short))
            else:
                self.dropped[_TOO_LONG] += len(sentences) - len(short)
                members = list(map(store, short))
                for at, first in enumerate(members[:-1], 1):
                    for second in members[at : at + _MAX_PARTNERS]:
                        self.pairs[split].extend((first, second))

    def _store(self, text: str, segmenter: Segmenter) -> int:
        text = simplified(text.replace("\n", " "))
        self.tokens.extend(map(self.ids.__getitem__, split_words(text, segmenter)))
        self.offsets.append(len(self.tokens))
        self.cores.append(hash(core(text)))
        return len(self.cores) - 1

    def splits(self) -> dict[str, np.ndarray]:
        """Each split's distinct pairs with their clusters, [N, 3]."""
        cores = np.asarray(self.cores)
        _, first, inverse = np.unique(cores, return_index=True, return_inverse=True)
        original = first[inverse]  # for each sentence, the first with its core
        splits = {}
        for split in SPLITS:
            pairs = np.asarray(self.pairs[split]).reshape(-1, 2)
            differ = (cores[pairs[:, 0]] != cores[pairs[:, 1]]) & (cores[pairs] != hash("")).all(axis=1)
            self.dropped["pairs that differ only in punctuation or particles"] += int((~differ).sum())
            pairs = pairs[differ]
            _, distinct = np.unique(np.sort(original[pairs], axis=1) @ [len(cores), 1], return_index=True)
            self.dropped["repeated pairs"] += len(pairs) - len(distinct)
            pairs = pairs[np.sort(distinct)]
            splits[split] = np.column_stack([pairs, find_clusters(original[pairs])]).astype(np.int32)
        if len(splits["train"]) and not len(splits["test"]):
            held = hold_out(splits["train"][:, 2])
            splits["train"], splits["test"] = splits["train"][~held], splits["train"][held]
        return splits

    def raw_text_segmenter(self) -> Segmenter:
        """Generation takes raw text, even where training took segmented text."""
        if self.segmenter and self.segmenter != "none":
            return Segmenter(self.segmenter, self.terms)
        by_character = self.segmented and all(len(word) == 1 or word.isascii() for word in self.ids)
        return Segmenter("char" if by_character else "jieba-rs", self.terms)

    def losses(self) -> str:
        return "; ".join(f"{number:,} {reason}" for reason, number in self.dropped.items() if number) or "nothing"


def _count_words(sentences: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, size: int) -> np.ndarray:
    uses = np.bincount(sentences, minlength=len(offsets) - 1)
    return np.bincount(tokens, np.repeat(uses, np.diff(offsets)), size)


def _dictionary(words: list[str], counts: np.ndarray, size: int | None) -> Dictionary:
    """Words by falling count; ties keep their order of appearance."""
    seen = (words[i] for i in np.argsort(-counts, kind="stable") if counts[i] and words[i] not in SPECIAL)
    return Dictionary(islice(chain(SPECIAL, seen), size))

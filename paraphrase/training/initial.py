"""The model that training starts from: pretrained vectors, the demo's parameter files, or a trained model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from embedding.extraction import extract
from embedding.formats.paddle import dictionary_beside, read_parameter
from embedding.vectors import WordVectors
from embedding.vocabulary import read_dictionary
from gaixie.errors import UserError
from paraphrase.corpus.dictionary import SPECIAL, UNKNOWN, Dictionary
from paraphrase.corpus.prepared import Corpus
from paraphrase.generators.gru.model import Model
from paraphrase.generators.gru.network import SOURCE_TABLE, TARGET_TABLE, ModelConfig, Network
from paraphrase.generators.gru.substitutions import Edit, Substitutions
from paraphrase.language import grammar
from paraphrase.training.privacy import word_filter
from paraphrase.training.settings import Settings

log = logging.getLogger(__name__)

Strategy = Literal["fail", "rand", "zero"]
NO_VECTORS = Path("none")
_DEFAULT_DIM = 128
_LOOSE_OUTPUTS = 1200
_DEVIATIONS = {"bias": 0.0, ".learned.": 0.3, ".tags.": 0.3, ".content.": 0.005}


def from_vectors(corpus: Corpus, edits: list[Edit], vectors: Path | None, settings: Settings) -> Model:
    """A new model on pretrained vectors. It also carries their commonest words that the corpus lacks."""
    carries = settings.spare_words and vectors != NO_VECTORS
    spare = WordVectors.load(vectors, limit=settings.spare_words).words if carries else []
    random = np.random.default_rng(settings.seed)
    sides = [side.words + side.missing(spare) for side in (corpus.source, corpus.target)]
    words, found = Dictionary(dict.fromkeys(sides[0] + sides[1])), []
    if vectors == NO_VECTORS:
        matrix = random.standard_normal((len(words), settings.dim or _DEFAULT_DIM), np.float32)
    else:
        needed = len(corpus.source)
        pretrained = extract(words.words, vectors, dim=settings.dim)
        shares = (100 * chosen[:needed].mean() for chosen in (pretrained.found, pretrained.composed))
        log.info("the pretrained vectors cover %.1f%% of the training words, and %.1f%% more were composed", *shares)
        matrix, found = pretrained.matrix, list(compress(words.words, pretrained.found))
    may_list = word_filter(corpus, edits, found)
    dictionaries = [Dictionary(filter(may_list, side)) for side in sides]
    model = _assemble(corpus, edits, dictionaries, [matrix[words.ids(side.words)] for side in dictionaries], settings)
    model.network.set_weights(_drawn(model.network, random))
    return model


def from_parameters(corpus: Corpus, edits: list[Edit], folder: Path, strategy: Strategy, settings: Settings) -> Model:
    """A new model from a folder with one Paddle binary file for each parameter, such as the two embeddings."""
    random = np.random.default_rng(settings.seed)
    dictionaries = {SOURCE_TABLE: corpus.source, TARGET_TABLE: corpus.target}
    tables = {
        name: _read_table(folder / name, side) for name, side in dictionaries.items() if (folder / name).is_file()
    }
    if not tables:
        raise UserError(f"holds no model, nor a {SOURCE_TABLE} or {TARGET_TABLE}; check the path", folder)
    loaded, like = list(tables), next(iter(tables.values()))
    for name, side in dictionaries.items():
        if name not in tables:
            drawn = random.standard_normal((len(side), like.shape[1]), np.float32)
            tables[name] = drawn * like.std() * (strategy == "rand")
    model = _assemble(corpus, edits, list(dictionaries.values()), [tables[name] for name in dictionaries], settings)

    weights = _drawn(model.network, random)
    for name, drawn in weights.items():
        if (folder / name).is_file():
            if (values := read_parameter(folder / name)).size != drawn.size:
                raise UserError(f"holds {values.size:,} values, not {drawn.size:,}; remove it", folder / name)
            weights[name] = values.reshape(drawn.shape)
            loaded.append(name)
        elif strategy == "zero":
            weights[name] = np.zeros_like(drawn)
    missing = ", ".join(name for name in [*dictionaries, *weights] if name not in loaded)
    if missing and strategy == "fail":
        raise UserError(f"lacks {missing}; pass --load_missing_parameter_strategy rand to draw them", folder)
    log.info("loaded: %s", ", ".join(loaded))
    log.info("not loaded (%s): %s", strategy, missing or "nothing")
    model.network.set_weights(weights)
    return model


def from_model(corpus: Corpus, edits: list[Edit], old: Model, vectors: Path | None) -> Model:
    """A trained model with room for a corpus's new words and substitutions. All that it knew keeps its place."""
    dictionaries, tables = [], []
    old_tables = old.network.tables()
    words = Dictionary(dict.fromkeys(corpus.source.words + corpus.target.words))
    dim = old_tables[SOURCE_TABLE].shape[1]
    pretrained = None if vectors in (None, NO_VECTORS) else extract(words.words, vectors, dim=dim)
    may_list = word_filter(corpus, edits, compress(words.words, pretrained.found) if pretrained else ())
    for name, side in ((SOURCE_TABLE, old.source), (TARGET_TABLE, old.target)):
        table, added = old_tables.get(name, old_tables[SOURCE_TABLE]), side.missing(filter(may_list, words.words))
        # Other vectors than the model's own would lie in another space, so by default a new word starts as unknown.
        rows = pretrained.matrix[words.ids(added)] if pretrained else np.tile(table[UNKNOWN], (len(added), 1))
        dictionaries.append(Dictionary(side.words + added))
        tables.append(np.concatenate([table, rows]))

    config = old.network.config
    strict, loose = old.outputs.words[: config.strict_outputs], old.outputs.words[config.strict_outputs :]
    generable = Dictionary(strict).missing(_generable(corpus, edits))
    outputs = Dictionary(strict + generable + loose)
    network = Network(replace(config, strict_outputs=len(strict + generable)), *tables[: len(old_tables)])
    weights = old.network.weights()
    weights["generate.weight"] = np.pad(weights["generate.weight"], ((0, 0), (0, len(generable))))
    weights["generate.bias"] = np.pad(
        weights["generate.bias"], (0, len(generable)), constant_values=-5
    )  # unlikely until trained
    network.set_weights(weights)
    log.info("loaded: %s", ", ".join([*old_tables, *weights]))
    log.info("added %d words to the dictionary", len(dictionaries[0]) - len(old.source))
    source, target = dictionaries
    substitutions = Substitutions(old.substitutions.edits + edits)
    return Model(network, source, target, outputs, substitutions, corpus.segmenter, old.taught, old.remembered)


def _assemble(
    corpus: Corpus, edits: list[Edit], dictionaries: Sequence[Dictionary], tables: list[np.ndarray], settings: Settings
) -> Model:
    source, target = dictionaries
    shared = source == target and np.array_equal(tables[0], tables[1])
    log.info("embedding: %d dimensions, %s", tables[0].shape[1], "shared" if shared else "one for each side")
    strict = Dictionary([*SPECIAL, *_generable(corpus, edits)])
    loose = strict.missing(word for word in corpus.target.words if word in target)[:_LOOSE_OUTPUTS]
    loose = loose or [SPECIAL[UNKNOWN]]  # a layer cannot be empty
    outputs = Dictionary(strict.words + loose)
    learned = min(settings.learned_words, sum(word in source for word in corpus.source.words))
    scale = 0.5 / float(tables[0].std() or 1)
    config = ModelConfig(settings.width, settings.hidden, learned, len(strict), len(loose), scale, grammar.TAGS)
    network = Network(config, tables[0], None if shared else tables[1])
    return Model(network, source, target, outputs, Substitutions(edits), corpus.segmenter)


def _generable(corpus: Corpus, edits: list[Edit]) -> list[str]:
    """The words that strict guards could ever let a rewrite add."""
    wanted = grammar.FUNCTION_WORDS | grammar.ADDABLE | {word for _, added in edits for word in added}
    return [word for word in dict.fromkeys(corpus.target.words[len(SPECIAL) :]) if word in wanted]


def _read_table(file: Path, dictionary: Dictionary) -> np.ndarray:
    values, made_for = read_parameter(file), dictionary_beside(file)
    if (
        not values.size
        or values.size % len(dictionary)
        or (made_for.is_file() and read_dictionary(made_for) != dictionary.words)
    ):
        remedy = "extract it again for this data's dictionary, with scripts/extract_para.py"
        raise UserError(f"was not made for this dictionary of {len(dictionary):,} words; {remedy}", file)
    return values.reshape(len(dictionary), -1)


def _drawn(network: Network, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Normal weights that keep the signal's scale, and zero biases."""
    weights = {}
    for name, values in network.weights().items():
        inputs = values.shape[-1 if "weight_" in name else 0]  # a GRU's matrices are stored transposed
        deviation = next((fixed for part, fixed in _DEVIATIONS.items() if part in name), 0.6 / inputs**0.5)
        weights[name] = random.normal(0, deviation, values.shape).astype(np.float32)
    return weights

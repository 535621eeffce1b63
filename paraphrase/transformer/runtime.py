"""Running the exported transformer in ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from gaixie.errors import UserError
from paraphrase.transformer.tokens import Tokens, Vocabulary

WEIGHTS = Path(__file__).with_name("weights")
GRAPH, VOCABULARY = "network.onnx", "vocabulary.txt"
_HIDDEN = np.float32(-1e4)  # added to the attention logit of a token that may not be seen


class Reading(NamedTuple):
    """What the network makes of T new tokens that follow N cached ones."""

    written: np.ndarray  # [predicting, writable tokens]: the logit of writing each token next
    queries: np.ndarray  # [T, pointer]: with a source position's key, gives the logit of copying it next
    keys: np.ndarray  # [T, pointer]
    emphasis: np.ndarray  # [T, features]: the weight of each coverage feature
    cache: list[np.ndarray]  # each layer's attention keys and values for all N + T tokens


class Transformer:
    """The network, with the vocabulary that was stored beside its weights.

    A call computes on the caller's thread alone. So threads can share one instance, and it survives a fork.
    """

    def __init__(self, folder: Path = WEIGHTS) -> None:
        if not (folder / GRAPH).exists():
            raise UserError("lacks the bundled transformer; install gaixie again, or use --fast", folder)
        self.vocabulary = Vocabulary((folder / VOCABULARY).read_text("utf-8").split())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # shapes differ in every call
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        caches = [one for one in self._session.get_inputs() if one.name.startswith("cached")]
        self._no_cache = {one.name: np.zeros((one.shape[0], 0, one.shape[2]), np.float32) for one in caches}

    def read(
        self, tokens: Tokens, visible: np.ndarray, cache: list[np.ndarray] | None = None, *, predict: bool = False
    ) -> Reading:
        """`visible` [T, N + T] says which tokens each new one attends to. Only with `predict` is `written` whole."""
        inputs = {name: np.array(values, np.int64) for name, values in tokens._asdict().items()}
        inputs |= {"bias": _HIDDEN * ~visible, "predicting": np.arange(len(visible) if predict else 1, dtype=np.int64)}
        inputs |= dict(zip(self._no_cache, cache, strict=True)) if cache else self._no_cache
        written, queries, keys, emphasis, *cache = self._session.run(None, inputs)
        return Reading(written, queries, keys, emphasis, cache)


@cache
def bundled() -> Transformer:
    return Transformer()

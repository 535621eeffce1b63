"""The transformer in PyTorch: bert-base-chinese, with a head that writes or copies a token and one that scores."""

from pathlib import Path
from typing import NamedTuple

import onnx
import torch
from huggingface_hub import hf_hub_download
from quantised import Linear
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from paraphrase.transformer.coverage import FEATURES
from paraphrase.transformer.runtime import GRAPH, WEIGHTS
from paraphrase.transformer.tokens import ADDED_TOKENS, END, START, Vocabulary

BASE = "google-bert/bert-base-chinese"
LAYERS, WIDTH, HEADS, POINTER, EPSILON = 12, 768, 12, 128, 1e-12
TOKENS, SCALES = "tokens", ".scales"  # in the exported graph: the token vectors, and what follows an 8-bit table's name
_MARKS = "，。？！、；：“”（）"


class Batch(NamedTuple):
    """Rows of packed examples. B is the number of rows and T their length."""

    ids: Tensor  # [B, T], as are the next three
    positions: Tensor
    types: Tensor
    targets: Tensor  # the token to predict, or -1
    visible: Tensor  # [B, T, T]: whether a token may attend to another
    coverage: Tensor  # [entries, 4]: which of the batch's targets, a token, a coverage feature and its value


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend, self.merge = Linear(WIDTH, 3 * WIDTH), Linear(WIDTH, WIDTH)
        self.widen, self.narrow = Linear(WIDTH, 4 * WIDTH), Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, hidden: Tensor, visible: Tensor) -> Tensor:
        queries, keys, values = self.attend(hidden).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind()
        context = functional.scaled_dot_product_attention(queries, keys, values, visible[:, None])
        hidden = self.first_norm(hidden + self.merge(context.transpose(1, 2).flatten(2)))
        return self.second_norm(hidden + self.narrow(functional.gelu(self.widen(hidden))))


class Network(nn.Module):
    """The pretrained character vectors stay frozen, so that a character which the corpus lacks keeps its place."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.output = Linear(WIDTH, vocabulary.writable)  # its weights are the character vectors
        self.output.weight.requires_grad = False
        self.added = nn.Parameter(0.02 * torch.randn(len(ADDED_TOKENS), WIDTH))
        self.positions, self.types = nn.Embedding(512, WIDTH), nn.Embedding(2, WIDTH)
        self.input_norm, self.output_norm = nn.LayerNorm(WIDTH, EPSILON), nn.LayerNorm(WIDTH, EPSILON)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.transform, self.emphasis = Linear(WIDTH, WIDTH), nn.Linear(WIDTH, FEATURES)
        self.pointer_query, self.pointer_key = Linear(WIDTH, POINTER), Linear(WIDTH, POINTER)

    def freeze(self, layers: int) -> None:
        for part in (self.added, self.positions, self.types, self.input_norm, self.layers[:layers]):
            part.requires_grad_(False)

    def quantise(self, *, frozen_too: bool = False) -> None:
        for module in self.modules():
            if isinstance(module, Linear) and (frozen_too or module.weight.requires_grad):
                module.quantise()

    def encode(self, batch: Batch) -> Tensor:
        characters = functional.embedding(batch.ids, torch.cat([self.output.weight, self.added]))
        hidden = self.input_norm(characters + self.positions(batch.positions) + self.types(batch.types))
        for layer in self.layers:
            hidden = layer(hidden, batch.visible)
        return hidden

    def loss(self, batch: Batch) -> Tensor:
        """The mean cross-entropy of the targets. A token may be written or copied, and coverage shifts its logit."""
        hidden, wanted = self.encode(batch), batch.targets >= 0
        written = self.output(self.output_norm(functional.gelu(self.transform(hidden[wanted]))))
        copied = self.pointer_query(hidden) @ self.pointer_key(hidden).transpose(1, 2) / POINTER**0.5
        copied = copied.masked_fill(~(batch.visible & ~wanted[:, None]), -1e9)[wanted]
        top = torch.maximum(written.amax(1), copied.amax(1)).detach()[:, None]
        odds = functional.pad((written - top).exp(), (0, len(ADDED_TOKENS)))
        odds = odds.scatter_add(1, batch.ids[:, None].expand_as(batch.visible)[wanted], (copied - top).exp())
        steps, tokens, features = batch.coverage[:, :3].long().T
        bonuses = self.emphasis(hidden[wanted])[steps, features] * batch.coverage[:, 3]
        logits = (odds + 1e-30).log().index_put((steps, tokens), bonuses, accumulate=True)
        return functional.cross_entropy(logits, batch.targets[wanted])


def pretrained() -> Network:
    """BERT, with its vocabulary cut to simplified characters and a few marks."""
    tokens = Path(hf_hub_download(BASE, "vocab.txt")).read_text("utf-8").split("\n")
    kept = [at for at, token in enumerate(tokens) if token in (START, END, *_MARKS) or _is_simplified(token)]
    network = Network(Vocabulary([tokens[at] for at in kept]))
    bert = load_file(hf_hub_download(BASE, "model.safetensors"))
    bert = {name.replace("gamma", "weight").replace("beta", "bias"): value for name, value in bert.items()}

    names = {"input_norm": "bert.embeddings.LayerNorm"}
    names |= {"transform": "cls.predictions.transform.dense", "output_norm": "cls.predictions.transform.LayerNorm"}
    parts = {"merge": "attention.output.dense", "widen": "intermediate.dense", "narrow": "output.dense"}
    parts |= {"first_norm": "attention.output.LayerNorm", "second_norm": "output.LayerNorm"}
    weights: dict[str, Tensor] = {}
    for kind in ("weight", "bias"):
        weights |= {f"{ours}.{kind}": bert[f"{theirs}.{kind}"] for ours, theirs in names.items()}
        for index in range(LAYERS):
            layer = f"bert.encoder.layer.{index}"
            weights |= {f"layers.{index}.{ours}.{kind}": bert[f"{layer}.{part}.{kind}"] for ours, part in parts.items()}
            attention = [bert[f"{layer}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")]
            weights[f"layers.{index}.attend.{kind}"] = torch.cat(attention)
    weights["output.weight"] = bert["bert.embeddings.word_embeddings.weight"][kept]
    weights["output.bias"] = bert["cls.predictions.bias"][kept]
    weights["positions.weight"] = bert["bert.embeddings.position_embeddings.weight"]
    weights["types.weight"] = bert["bert.embeddings.token_type_embeddings.weight"]
    weights["added"] = network.added.data + weights["output.weight"].mean(0)
    weights["pointer_query.bias"] = weights["pointer_key.bias"] = torch.full((POINTER,), 0.9)  # copying starts likely
    weights["emphasis.weight"] = torch.zeros(FEATURES, WIDTH)
    weights["emphasis.bias"] = torch.tensor([0.2, -1.5, 0.2, 0.4, -1.0, 0.2, 0.2, -0.3, 0.3])
    network.load_state_dict(weights, strict=False)
    return network


def bundled() -> Network:
    """The exported weights, for training further where the checkpoint is gone. Their rounding stays."""
    network, graph = pretrained(), onnx.load(WEIGHTS / GRAPH).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    stored["added"] = (stored[TOKENS] * stored[TOKENS + SCALES])[network.vocabulary.writable :]
    for name, value in network.named_parameters():
        if value.requires_grad:
            value.data.copy_((stored[name] * stored[name + SCALES]).T if name + SCALES in stored else stored[name])
    return network


def _is_simplified(token: str) -> bool:
    return len(token) == 1 and "一" <= token <= "鿿" and token.encode("gb2312", "ignore") != b""

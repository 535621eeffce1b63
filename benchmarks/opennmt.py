"""The peer for paraphrasing: OpenNMT-py 3.5.1's GRU with copy attention, in an environment of its own."""

import json
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from processes import ENVIRONMENT

from gaixie.files import read_lines
from gaixie.segmenting import Segmenter
from paraphrase.language.normal_forms import core, key

STEPS, BEAM = 3740, 8  # two passes over LCQMC
_NEEDS = (
    "torch==2.13.0 configargparse ctranslate2 pyonmttok pyahocorasick rapidfuzz waitress flask six spacy "
    "fasttext-wheel sacrebleu tensorboard pyyaml"
)
# Keeping freed memory in the process makes the peer train about 1.6 times faster.
_TUNING = {
    "MALLOC_MMAP_THRESHOLD_": "2000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
}
_SETTINGS = {
    "data": {"pairs": {"path_src": "train.src", "path_tgt": "train.trg"}},
    "save_data": "data", "save_model": "model", "overwrite": True, "seed": 1, "world_size": 1,
    "src_vocab": "vocab", "tgt_vocab": "vocab", "share_vocab": True, "src_vocab_size": 15000, "tgt_vocab_size": 15000,
    "encoder_type": "brnn", "decoder_type": "rnn", "rnn_type": "GRU", "layers": 1, "hidden_size": 256,
    "word_vec_size": 128, "share_embeddings": True, "dropout": [0.1],
    "global_attention": "general", "copy_attn": True, "reuse_copy_attn": True,
    "optim": "adam", "learning_rate": 0.002, "max_grad_norm": 5, "normalization": "tokens",
    "start_decay_steps": 2500, "decay_steps": 500, "learning_rate_decay": 0.5,
    "batch_size": 128, "batch_type": "sents", "bucket_size": 32768, "num_workers": 0,
    "train_steps": STEPS, "save_checkpoint_steps": STEPS,
}  # fmt: skip
# This release saves a copy generator's weights where its own loader does not look.
_MEND_CHECKPOINT = f"""import torch
saved = torch.load("model_step_{STEPS}.pt")
saved["model"].update({{"generator." + name: value for name, value in saved["generator"].items()}})
torch.save(saved | {{"generator": {{}}}}, "model.pt")"""


class Peer:
    """Its times leave out installation and segmentation."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        if not (folder / "venv/bin/onmt_train").exists():
            subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
            self._call("pip", "install", "-q", *_NEEDS.split())
            self._call("pip", "install", "-q", "--no-deps", "OpenNMT-py==3.5.1")
            # Its translate command also forgets to build the copy inputs.
            (module,) = folder.glob("venv/lib/*/site-packages/onmt/inputters/dynamic_iterator.py")
            module.write_text(module.read_text().replace("\n    copy=False,", "\n    copy=True,"))

    def train(self, pairs: Path) -> tuple[float, int]:
        """The seconds that two passes take, and their target words. A folder is trained once, and keeps its time."""
        record = self._folder / "seconds.txt"
        if not record.exists():
            rows = (line.split("\t") for line in read_lines(pairs))
            sources, targets = zip(*((a, b) for a, b, label in rows if label == "1" and key(a) != key(b)), strict=True)
            self._write("train.src", sources + targets)
            self._write("train.trg", targets + sources)
            (self._folder / "config.yaml").write_text(json.dumps(_SETTINGS))
            self._call("onmt_build_vocab", "-config", "config.yaml", "-n_sample", "-1")
            seconds = self._call("onmt_train", "-config", "config.yaml")
            self._call("python", "-c", _MEND_CHECKPOINT)
            record.write_text(str(seconds))
        lengths = [len(line.split()) + 1 for line in read_lines(self._folder / "train.trg")]
        return float(record.read_text()), round(STEPS * 128 * sum(lengths) / len(lengths))

    def generate(self, sources: list[str]) -> tuple[float, list[list[str]]]:
        """The seconds taken, and each source's results without copies or duplicates."""
        self._write("in.src", sources)
        flags = f"-model model.pt -src in.src -output out.raw -beam_size {BEAM} -n_best {BEAM} -batch_size 64"
        flags += " -batch_type sents -max_length 30 -ban_unk_token -length_penalty avg"
        seconds = self._call("onmt_translate", *flags.split())
        lines, answers = [line.replace(" ", "") for line in read_lines(self._folder / "out.raw")], []
        for at, source in enumerate(sources):
            distinct = {core(text): text for text in lines[at * BEAM : (at + 1) * BEAM]}
            answers.append([text for its_core, text in distinct.items() if its_core != core(source)])
        return seconds, answers

    def _write(self, name: str, sentences: Iterable[str]) -> None:
        cut = Segmenter().cut
        (self._folder / name).write_text("".join(" ".join(cut(text)) + "\n" for text in sentences), "utf-8")

    def _call(self, program: str, *arguments: str) -> float:
        start, command = time.perf_counter(), [str(self._folder / "venv/bin" / program), *arguments]
        subprocess.run(command, check=True, cwd=self._folder, env=ENVIRONMENT | _TUNING, stdout=sys.stderr)
        return time.perf_counter() - start

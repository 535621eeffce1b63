"""The `paraphrase` command. Each command imports what it needs, so that help appears at once."""

from gaixie.console import application, run
from paraphrase.cli.augmenting import augment
from paraphrase.cli.checking import check
from paraphrase.cli.downloading import download
from paraphrase.cli.generating import bleu, evaluate, generate, score
from paraphrase.cli.serving import serve
from paraphrase.cli.training import preprocess, train

app = application("Train a Chinese paraphrase model, and reword questions with it.")
for command in (preprocess, train, generate, score, evaluate, bleu, augment, check, serve, download):
    app.command()(command)


def main() -> None:
    run(app)

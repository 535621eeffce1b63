"""The `paraphrase` command. Each command imports what it needs, so that help appears at once."""

from embedding.console import application, run
from paraphrase.cli.generating import bleu, evaluate, generate
from paraphrase.cli.training import preprocess, train

app = application("Train a Chinese paraphrase model, and reword questions with it.")
for command in (preprocess, train, generate, evaluate, bleu):
    app.command()(command)


def main() -> None:
    run(app)

"""The demo's name for `paraphrase preprocess`."""

from embedding.console import run_script
from paraphrase.cli.training import preprocess

if __name__ == "__main__":
    run_script(preprocess)

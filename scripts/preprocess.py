"""The demo's name for `paraphrase preprocess`."""

from gaixie.console import run_script
from paraphrase.cli.training import preprocess

if __name__ == "__main__":
    run_script(preprocess)

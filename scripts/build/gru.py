"""Train the bundled GRU on the sample, and store it in the package."""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from gaixie.console import run_script
from paraphrase.generators.gru.locations import BUNDLED
from paraphrase.generators.gru.model import Model
from paraphrase.training import job

PASSES = 7  # as in ./train.sh, but with no limit on time


def main(trained: Annotated[Path | None, Option(help="Store this model instead of training one.")] = None) -> None:
    """Replace the bundled model."""
    with tempfile.TemporaryDirectory() as folder:
        if trained is None:
            trained = Path(folder, "model")
            job.train(job.Job(trained, settings={"num_passes": PASSES}))
        Model.load(trained).save_compactly(BUNDLED)


if __name__ == "__main__":
    run_script(main)

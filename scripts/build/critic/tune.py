"""Step 4 of building the critic: train it further on the GRU's own results, many for tricky sentences."""

import distil
import examples
import numpy as np

from gaixie.console import run_script
from paraphrase.generators.gru.backend import use_threads
from paraphrase.generators.gru.critic import critic

RATE, PASSES, JUDGEMENTS = 1e-3, 3, 12_000  # so many sentences of data/judgements keep what it knew


def main() -> None:
    """Replace the weights in the package."""
    use_threads(1)
    random, network = np.random.default_rng(0), critic.shipped()
    (labelled, held_out), (known, _) = examples.split(examples.labels()), examples.split(examples.judgements())
    everything = labelled * PASSES + [known[at] for at in random.permutation(len(known))[:JUDGEMENTS]]
    parts = distil.batches([everything[at] for at in random.permutation(len(everything))])
    distil.train(network, parts, 1, random, RATE)
    network.save()
    examples.report(held_out, np.concatenate([network.logits(batch.packed) for batch in distil.batches(held_out)]))


if __name__ == "__main__":
    run_script(main)

"""From candidates to results: fact checks, the scorer and the choice of a varied set."""

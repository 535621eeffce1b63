"""What an update did."""

from dataclasses import dataclass

_LISTED = 10


@dataclass(frozen=True)
class Report:
    """Each word published before the update is frozen, refined or unchanged. Words are listed commonest first."""

    frozen: int
    refined: int
    unchanged: int  # not frozen, but absent from the new text
    added: dict[str, int]  # newly published words and their occurrences so far
    waiting: dict[str, int]  # trained words of this text that are not yet published, likewise
    mean_move: float  # of the refined words, as cosine distance
    largest_moves: dict[str, float]
    neighbors: dict[str, list[str]]  # of the commonest added words
    suggested_terms: dict[str, int]
    notes: list[str]

    def __str__(self) -> str:
        moves = f"mean cosine distance moved {self.mean_move:.4f}; most: {_listed(self.largest_moves)}"
        rows = [
            ("frozen", self.frozen, ""),
            ("refined", self.refined, moves if self.refined else ""),
            ("unchanged", self.unchanged, "not frozen, but absent from the new text" if self.unchanged else ""),
            ("added", len(self.added), _listed(self.added) or "no new words were published"),
            ("waiting", len(self.waiting), _listed(self.waiting)),
        ]
        parts = ["\n".join(f"{name:<10}{number:>9,}  {detail}".rstrip() for name, number, detail in rows)]
        if self.neighbors:
            lines = [f"  {word}: {' '.join(nearest)}" for word, nearest in self.neighbors.items()]
            parts.append("\n".join(["Nearest to the commonest added words:", *lines]))
        if self.suggested_terms:
            terms = _listed(self.suggested_terms, len(self.suggested_terms))
            parts.append(f"These look like terms that were split; list the real ones in --user-dict:\n  {terms}")
        return "\n\n".join([*parts, *self.notes])


def _listed(figures: dict[str, int] | dict[str, float], limit: int = _LISTED) -> str:
    listed = [f"{word} ({figure:,})" for word, figure in list(figures.items())[:limit]]
    return ", ".join(listed + ["..."] * (len(figures) > limit))

"""The command that checks a FAQ."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gaixie.console import AsJson, Encoding
from gaixie.errors import UserError
from paraphrase.cli.options import LabelColumn, Sheet, TextColumn

if TYPE_CHECKING:
    from paraphrase.faq.accuracy import Comparison
    from paraphrase.faq.conflicts import Findings


def check(
    file: Annotated[Path, Argument(help="A FAQ in any layout that `augment` reads.")],
    test: Annotated[Path | None, Option(help="Real sentences with their intents, to test a classifier on.")] = None,
    original: Annotated[
        Path | None, Option(help="The FAQ before `augment`, if the file has no source_text column to show that.")
    ] = None,
    sheet: Sheet = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    fast: Annotated[bool, Option("--fast", help="Find only copies, without the scorer.")] = False,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """List duplicates, and questions that mean the same under two intents. With --test, measure the added rows."""
    from paraphrase.faq import job
    from paraphrase.faq.conflicts import find_conflicts
    from paraphrase.faq.document import open_faq
    from paraphrase.faq.meaning import Judge

    if original and not test:
        raise UserError("--original is what --test compares with; add --test")
    columns: dict[str, Any] = {"text_column": text_column, "label_column": label_column, "encoding": encoding}
    faq, comparison = open_faq(file, sheet=sheet, **columns), None
    job.describe(faq)
    if test:
        from paraphrase.faq.accuracy import compare, labelled

        before = open_faq(original, sheet=sheet, **columns).questions if original else faq.questions
        try:
            tests = open_faq(test, **columns)
        except UserError:  # its columns need not have the FAQ's names
            tests = open_faq(test, encoding=encoding)
        unexpanded = [question for question in before if not question.is_added]
        comparison = compare(labelled(unexpanded), labelled(faq.questions), labelled(tests.questions))
    findings = find_conflicts(faq.questions, None if fast else Judge.bundled("conflict"))
    if as_json:
        print(json.dumps(_as_json(findings, comparison), ensure_ascii=False))
    else:
        print("\n".join(_listed(findings, faq.table.format.unit) + (_measured(comparison) if comparison else [])))


def _as_json(findings: "Findings", comparison: "Comparison | None") -> dict[str, Any]:
    kinds = {"duplicates": findings.duplicates, "conflicts": findings.conflicts}
    report: dict[str, Any] = {kind: [[a.text, b.text] for a, b, _ in matches] for kind, matches in kinds.items()}
    report["details"] = {
        kind: [
            {"intents": [a.intent, b.intent], "lines": [a.line, b.line], "chance": round(p, 3)} for a, b, p in matches
        ]
        for kind, matches in kinds.items()
    }
    report["unscored"] = findings.unscored
    if comparison:
        report["accuracy"] = comparison._asdict() | {"worse": [one._asdict() for one in comparison.worse]}
    return report


def _listed(findings: "Findings", unit: str) -> list[str]:
    lines = []
    for title, matches in (("Conflicts", findings.conflicts), ("Duplicates", findings.duplicates)):
        lines.append(f"{title}: {len(matches)}")
        for *pair, chance in matches:
            sides = [f"{one.text} ({unit} {one.line}{f', {one.intent[:20]}' * bool(one.intent)})" for one in pair]
            lines.append(f"  {chance:.2f}  " + " ".join(" = ".join(sides).split()))
    if findings.unscored:
        lines.append(f"{findings.unscored:,} less alike pairs were not scored; check a part of the FAQ to reach them.")
    return lines


def _measured(comparison: "Comparison") -> list[str]:
    tested, added, before, after, (low, high), worse, unknown, leaked = comparison
    if added:
        lines = [
            f"Accuracy on {tested:,} test sentences: {before:.1f}% without the {added:,} added, {after:.1f}% with them"
        ]
        lines.append(f"Change: {after - before:+.1f} points (95% interval {low:+.1f} to {high:+.1f})")
        lines.append(f"Intents that got worse: {len(worse)}")
        lines += [f"  {one.before} to {one.after} right of {one.tested}  {one.intent}" for one in worse]
    else:
        lines = [f"Accuracy on {tested:,} test sentences: {after:.1f}%"]
        lines.append("No added rows were found. Check an output of `augment`, or name its input with --original.")
    lines += [f"{unknown:,} test sentences were left out, since the FAQ lacks their intents."] * bool(unknown)
    return lines + [f"{leaked:,} added wordings were left out, since they are test sentences."] * bool(leaked)

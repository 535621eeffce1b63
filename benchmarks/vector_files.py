"""Time loading a large text file beside gensim, and extraction from a table of Baidu's size.

Both inputs are generated in a temporary folder, which needs 3.4 GB. Times are for the whole process, with the
files in the system's cache and Numba's kernel compiled.
"""

import struct
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
from processes import measure
from typer import Argument, Option

from embedding.formats.paddle import read_parameter
from gaixie.console import run_script

EXTRACT = Path(__file__).resolve().parent.parent / "scripts/extract_para.py"
TEXT_BYTES, TEXT_DIM = 10**9, 300
BAIDU_ROWS, BAIDU_DIM, WANTED = 3_206_326, 256, 30_000
DISTINCT_ROWS = 4001  # generated once and repeated, since neither reader can profit from that
LOADERS = {
    "gaixie": "from embedding import WordVectors as V; m = V.load(sys.argv[1]).matrix",
    "gensim": "from gensim.models import KeyedVectors as V; m = V.load_word2vec_format(sys.argv[1]).vectors",
}


def word(number: int) -> str:
    """A distinct word of three Han characters."""
    return "".join(chr(0x4E00 + number // 200**place % 200) for place in range(3))


def time_loading(folder: Path, scale: float) -> None:
    """Load one word2vec text file with each library, and check that they read the same values."""
    values = np.random.default_rng(0).normal(0, 0.3, (DISTINCT_ROWS, TEXT_DIM))
    rows = [" ".join(f"{value:.6f}" for value in row) for row in values]
    count, path = int(scale * TEXT_BYTES / np.mean([len(row) + 11 for row in rows])), folder / "large.vec"
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{count} {TEXT_DIM}\n")
        file.writelines(f"{word(i)} {rows[i % DISTINCT_ROWS]}\n" for i in range(count))
    (folder / "small.vec").write_text("1 2\na 1 2\n")
    measure("-c", f"import sys; {LOADERS['gaixie']}", folder / "small.vec")

    results = {
        name: measure("-c", f"import sys, zlib; {code}; print(zlib.crc32(m))", path) for name, code in LOADERS.items()
    }
    if results["gaixie"][2] != results["gensim"][2]:
        sys.exit("the two libraries read different values")
    job = f"Load {path.stat().st_size / 1e9:.2f} GB of text, {count:,} × {TEXT_DIM}"
    for name, (seconds, megabytes, _) in results.items():
        print(f"| {job} | {name} | {seconds:.1f} s | {megabytes:,.0f} MB | {results['gensim'][0] / seconds:.1f}× |")
    path.unlink()


def time_extraction(folder: Path, scale: float) -> None:
    """Extract words from all over a Paddle table, and check the rows."""
    random, count = np.random.default_rng(0), int(scale * BAIDU_ROWS)
    block = random.standard_normal((DISTINCT_ROWS, BAIDU_DIM), np.float32)
    table, dictionary, user, output = (folder / name for name in ("model.emb", "baidu.dict", "user.dict", "user.emb"))
    with table.open("wb") as file:
        file.write(struct.pack("<iIQ", 0, 4, count * BAIDU_DIM))
        file.writelines(block[: count - start].tobytes() for start in range(0, count, DISTINCT_ROWS))
    with dictionary.open("w", encoding="utf-8") as listing:
        listing.writelines(f"{word(i)} {count - i}\n" for i in range(count))
    wanted = random.choice(count, min(WANTED, count), replace=False)
    user.write_text("".join(f"{word(i)}\n" for i in wanted), "utf-8")

    seconds, megabytes, _ = measure(
        EXTRACT, "--preModel", table, "--preDict", dictionary, "--usrModel", output, "--usrDict", user
    )
    if not np.array_equal(read_parameter(output), block[wanted % DISTINCT_ROWS].ravel()):
        sys.exit("the extracted rows are wrong")
    job = f"Extract {len(wanted):,} words from {count:,} × {BAIDU_DIM}"
    print(f"| {job} | gaixie | {seconds:.1f} s | {megabytes:,.0f} MB | |")


def main(
    folder: Annotated[Path, Argument(help="Where to make the temporary files.")],
    scale: Annotated[float, Option(help="Size of the inputs, as a share of the full size.")] = 1.0,
) -> None:
    """Time loading and extraction, and print a Markdown table."""
    print("| Job | Tool | Time | Peak memory | Speed against gensim |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        time_loading(Path(scratch), scale)
        time_extraction(Path(scratch), scale)


if __name__ == "__main__":
    run_script(main)

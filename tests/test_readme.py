"""The README's examples run, and the manual's links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]
QUICK = " --num_passes 1 --config tiny.toml"  # added to each training command; the full runs take minutes


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)


def test_the_readme_runs(tmp_path):
    checkout = tmp_path / "checkout"
    (checkout / "scripts").mkdir(parents=True)
    for name in ("train.sh", "generate.sh", "scripts/environment.sh"):
        (checkout / name).write_bytes((ROOT / name).read_bytes())
        (checkout / name).chmod(0o755)
    groups = [line.split("\t") for line in (ROOT / "data/sample/shopping.tsv").read_text("utf-8").splitlines()]
    files = {
        "tiny.toml": "width = 32\nhidden = 48\ndim = 32\nspare_words = 500\nlearning_rate = 0.02\n",
        "pairs.tsv": "".join(f"{group[0]}\t{group[1]}\n" for group in groups[:100]),
        "faq.csv": "问题,意图\n怎么修改收货地址,地址\n在哪里查看退款进度,退款\n",
        "corpus.txt": "".join(f"{text}\n" for group in groups for text in group),
        "this-week.txt": "我想买一个猫爪杯。猫爪杯什么时候发货\n" * 10,
        "new-terms.txt": "猫爪杯\n",
    }
    for name, text in files.items():
        (checkout / name).write_text(text, "utf-8")

    commands = [line.partition("#")[0].strip() for block in blocks("sh") for line in block.splitlines()]
    # The suite would call itself, a server never ends, and the environment is ready.
    commands = [line for line in commands if not re.search(r"test\.sh|serve|^source", line)]
    commands = [line + QUICK * line.startswith(("./train.sh", "paraphrase train")) for line in commands]
    functions = [f'{name}() {{ "$GAIXIE_PYTHON" -m {name} "$@"; }}' for name in ("paraphrase", "embedding")]
    options = {"cwd": checkout, "env": os.environ | {"GAIXIE_PYTHON": sys.executable}, "encoding": "utf-8"}
    shell = subprocess.check_output(["bash", "-ec", "\n".join(functions + commands)], **options)
    assert re.search(r"\n怎么修改收货地址\n( +-?\d\.\d\d  .*地址.*\n){3}", shell)
    assert "猫爪杯" in shell
    assert len((checkout / "faq-expanded.csv").read_text("utf-8").splitlines()) > 3
    assert "怎么办理退款" in subprocess.check_output([sys.executable, "-c", "\n".join(blocks("python"))], **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

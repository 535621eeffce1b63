"""Take the README's screenshot: the review page on a small FAQ, with the bundled model's results."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from playwright.sync_api import Page, expect, sync_playwright
from typer import Option

from gaixie.console import run_script
from paraphrase.cli.options import Fast

FAQ = """问题,意图
怎么申请退款,退款
会员到期了会自动续费吗,会员
怎么修改收货地址,收货地址
退款多久能到账,退款
怎么取消会员,会员
发票在哪里下载,发票
怎么开发票,发票
快递到哪里了,物流
什么时候发货,物流
怎么开发票？,售后
"""


def review(page: Page) -> None:
    """Rewords the FAQ, and ticks the best results of its first questions."""
    page.set_input_files("#file", {"name": "常见问题.csv", "mimeType": "text/csv", "buffer": FAQ.encode()})
    page.fill("[name=keep]", "会员")
    page.fill("[name=synonyms]", "收货地址，收件地址")
    page.fill("[name=n]", "4")
    page.click("#run")
    expect(page.locator("#run")).to_have_text("已改写完", timeout=300_000)
    for card in page.locator("article").all()[:2]:
        for box in card.get_by_role("checkbox").all()[:3]:
            box.check()
    page.mouse.move(0, 0)


def main(
    output: Annotated[Path, Option("-o", "--output")] = Path(__file__).parents[2] / "docs/review-page.png",
    fast: Fast = False,
) -> None:
    """Needs chromium on the PATH, and a Chinese font."""
    command = [sys.executable, "-m", "paraphrase", "serve", "--port", "0", *["--fast"] * fast]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            url = next(found[0] for line in server.stderr or () if (found := re.search(r"http://[\d.:]+", line)))
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1120, "height": 840}, device_scale_factor=1.25)
            page.goto(url)
            review(page)
            page.screenshot(path=output)
        finally:
            server.terminate()


if __name__ == "__main__":
    run_script(main)

"""The review page in Chromium, against a server with a stand-in model."""

import csv
import os
import re
import shutil
from pathlib import Path

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect, sync_playwright

from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe
from paraphrase.faq.document import open_faq
from paraphrase.options import Options
from paraphrase.server.batcher import batch_size

CASES = Path(__file__).parents[2] / "cases"
FAQ = "问题\t意图\n怎么申请退款\t退款\n怎么修改地址\t地址\n地址填错了\t地址"
PHONE = {"width": 375, "height": 667}
BATCH = batch_size(Options())

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    assert chromium
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser, live):
    """The first screen. No test may end with a script's error, or a request to another site."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda one: one.url.startswith((live.url, "data:", "blob:")) or faults.append(one.url))
        page = context.new_page()
        page.goto(live.url)
        yield page
    assert faults == []


def paste(page, text):
    page.fill("#pasted", text)
    page.click("#paste button")
    expect(page.locator("#review")).to_be_visible()


def reword(page):
    page.click("#run")
    expect(page.locator("#run")).to_have_text("已改写完")


def numbered(count):
    return "\n".join(f"怎么给{number}号订单退款\t意图{number // 10}" for number in range(count))


def row(page, text):
    return page.locator("#cards li").filter(has=page.locator(".text", has_text=re.compile(f"^{re.escape(text)}$")))


def tick(page, text):
    row(page, text).get_by_role("checkbox").check()


def ticked(page):
    return page.locator("#cards li:has(:checked) .text")


def download(page, folder, button="#download"):
    with page.expect_download() as event:
        page.click(button)
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


def added(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [cells[:2] for cells in list(csv.reader(file))[1:] if cells[-2]]


def is_in_view(locator):
    """Whether nothing covers an element, and it is on the screen."""
    return locator.evaluate("""node => {
        const { left, top, bottom } = node.getBoundingClientRect();
        return [top + 2, bottom - 2].every(y => node.contains(document.elementFromPoint(left + 8, y)));
    }""")


def test_work_is_kept_until_it_is_cleared(page, live):
    paste(page, FAQ)
    page.fill("[name=keep]", "地址")
    reword(page)
    tick(page, "如何申请退款")
    page.locator(".own").last.fill("地址写错了")  # and not entered
    page.reload()
    expect(ticked(page)).to_have_text(["如何申请退款", "地址写错了"])
    page.click("text=API")
    page.go_back()

    other = page.context.new_page()
    other.goto(live.url)
    tick(other, "怎样修改地址")
    expect(ticked(page)).to_have_text(["如何申请退款", "怎样修改地址", "地址写错了"])
    page.close()
    other.reload()
    expect(ticked(other)).to_have_count(3)
    expect(other.locator("[name=keep]")).to_have_value("地址")

    other.click("#change")
    paste(other, "怎么开发票\n怎么修改地址")  # next week's version
    expect(ticked(other)).to_have_text(["怎样修改地址"])
    expect(other.locator("#count")).to_have_text("1")

    other.once("dialog", lambda dialog: dialog.accept())
    other.click("#clear")
    other.reload()
    expect(other.locator("#pasted")).to_be_empty()
    paste(other, FAQ)
    expect(other.locator("#cards li")).to_have_count(0)


@pytest.mark.parametrize("name", ["newlines.xlsx", "rasa.yml"])
def test_a_file_comes_back_as_it_was_with_the_ticked_results(page, tmp_path, name):
    page.set_input_files("#file", CASES / name)
    reword(page)
    first = page.locator("#cards li").first
    first.get_by_role("checkbox").check()
    source, text = page.locator("article:has(li) h3").first.inner_text(), first.locator(".text").inner_text()

    saved = download(page, tmp_path)
    assert saved.name == name.replace(".", "-改写.")
    before, after = (
        {(one.intent, wording) for one in open_faq(path).questions for wording in one.texts}
        for path in (CASES / name, saved)
    )
    assert after == before | {(intent, text) for intent, wording in before if wording == source}
    pairs = download(page, tmp_path, "#pairs")
    assert [example.sentences for example in read_examples(pairs, Recipe(pairs))] == [[source, text]]

    page.set_input_files("#file", saved)  # what is in the file is not added again
    expect(page.locator("#count")).to_have_text("0")


def test_an_unclear_file_is_asked_about_and_a_bad_one_explained(page):
    def give(name, text):
        page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": text.encode("gbk")})

    page.set_input_files("#file", CASES / "html.xls")
    expect(page.locator("#status")).to_have_text("读不了这种文件，请另存为 .xlsx 或 CSV。")
    give("empty.csv", "")
    expect(page.locator("#status")).to_have_text("没有找到问题。")

    give("two.csv", "甲,乙\n怎么申请退款,退款怎么办理\n怎么修改地址,地址怎么更换\n")
    page.select_option("[name=text_column]", "2")
    page.click("text=确定")
    expect(page.locator("h3").last).to_have_text("地址怎么更换")

    page.set_input_files("#file", CASES / "ragged.csv")
    expect(page.locator("#ragged")).to_contain_text("第 8 行")


def test_a_sheet_can_be_chosen(page, tmp_path):
    workbook = Workbook()
    for title, question in [("售前", "怎么下单"), ("售后", "怎么退货")]:
        sheet = workbook.create_sheet(title)
        sheet.append(["问题"])
        sheet.append([question])
    workbook.save(tmp_path / "faq.xlsx")
    page.set_input_files("#file", tmp_path / "faq.xlsx")
    page.select_option("[name=sheet]", "售后")
    page.click("text=确定")
    expect(page.locator("h3")).to_have_text(["怎么退货"])


def test_only_tabs_part_pasted_cells_and_the_second_is_the_intent(page):
    for text, question, intent in [
        ("怎么申请退款\t退款", "怎么申请退款", "退款"),
        ("怎么退款\t售后退款相关咨询", "怎么退款", "售后退款相关咨询"),
        ('你好,"会员"怎么退款', '你好,"会员"怎么退款', ""),
    ]:
        paste(page, text)
        expect(page.locator("h3")).to_have_text([question])
        expect(page.locator(".intent")).to_have_text([intent])
        page.click("#change")


def test_results_can_be_edited_and_added_and_stay_text(page, tmp_path):
    own = "<img src=x>=地址不对"
    paste(page, FAQ + "\n怎么退[机票](item)\t<b>票</b>")
    reword(page)
    row(page, "如何申请退款").get_by_text("修改", exact=True).click()
    page.keyboard.insert_text("呢")
    page.keyboard.press("Enter")
    expect(row(page, "如何申请退款呢").get_by_role("checkbox")).to_be_focused()
    for card, text in [(2, own), (3, "怎么退火车票"), (1, "怎么申请退款")]:
        page.locator(".own").nth(card).fill(text)
        page.keyboard.press("Enter")
    assert page.locator(".own").nth(1).evaluate("field => field.validationMessage") == "文件里已经有这句了。"
    expect(row(page, "怎么退火车票")).to_contain_text("必须原样保留问题里标注的实体")
    expect(ticked(page)).to_have_text(["如何申请退款呢", own])
    expect(page.locator("#review :is(img, b)")).to_have_count(0)
    assert added(download(page, tmp_path)) == [["如何申请退款呢", "退款"], [own, "地址"]]


def test_terms_and_synonyms_are_understood_as_they_are_typed(page, model):
    paste(page, "怎么用Apple Pay退款\n运费多少")
    for typed in ["apple pay\n退款\n花呗", "Apple Pay 退款　花呗", "Apple Pay\t退款、花呗"]:
        page.fill("[name=keep]", typed)
        expect(page.locator("#keep-note")).to_have_text("没有问题含有「花呗」。")
    page.fill("[name=synonyms]", "运费 邮费\n孤单\n积分 => 点数")
    expect(page.locator("#synonyms-note")).to_contain_text(re.compile("请检查「孤单」.*用得上「积分 => 点数」"))
    reword(page)
    assert model.calls[-1][1].keep.spans("Apple Pay退款") == [(0, 9), (9, 11)]
    expect(page.locator(".text")).to_have_text(["如何用Apple Pay退款", "怎样用Apple Pay退款", "邮费多少"])
    expect(row(page, "邮费多少").locator(".origin")).to_have_text("你的同义词")


def test_what_is_downloaded_is_what_can_be_seen(page, tmp_path):
    paste(page, FAQ)
    reword(page)
    tick(page, "如何申请退款")
    tick(page, "怎么申请退钱")
    page.fill("[name=keep]", "退款")
    expect(row(page, "怎么申请退钱")).to_contain_text("改动了保留词「退款」")
    expect(page.locator("#run")).to_have_text("重新改写 1 题")
    reword(page)
    expect(row(page, "怎么申请退钱")).to_have_count(0)
    expect(ticked(page)).to_have_text(["如何申请退款"])
    assert added(download(page, tmp_path)) == [["如何申请退款", "退款"]]


def test_ticking_all_can_be_undone_and_progress_shows_by_intent(page):
    paste(page, FAQ)
    reword(page)
    tick(page, "怎样修改地址")
    row(page, "怎么申请退钱").get_by_text("排除").click()
    expect(page.locator("#intents button")).to_have_text(["全部选 1 条 · 2 / 3", "退款1 / 1", "地址选 1 条 · 1 / 2"])
    for button, count in [("#all", 4), ("#none", 0), ("#undo", 4), ("#undo", 1)]:
        page.click(button)
        expect(ticked(page)).to_have_count(count)
    expect(ticked(page)).to_have_text(["怎样修改地址"])
    page.locator("#intents button").last.click()
    expect(page.locator("h3")).to_have_text(["怎么修改地址", "地址填错了"])


def test_a_run_can_be_stopped_survives_the_server_and_goes_on(page, live, model):
    paste(page, numbered(3 * BATCH))
    model.allow(1)
    page.click("#run")
    tick(page, "如何给0号订单退款")
    expect(page.locator("#run")).to_have_text(f"停止（剩 {2 * BATCH} 题）")
    page.click("#run")
    expect(page.locator("#status")).to_have_text(f"已停止，还有 {2 * BATCH} 题没改写。")

    page.click("#run")
    expect(page.locator("#status")).to_contain_text("正在改写")
    live.until(lambda: live.server.server_state.tasks)
    live.server.should_exit = True
    expect(page.locator("#status.error")).to_contain_text(f"中断了，还有 {2 * BATCH} 题没改写。连不上服务器")
    expect(ticked(page)).to_have_count(1)

    model.allow(1000)
    live.stop()
    live.start()
    model.calls.clear()
    expect(page.locator("#run")).to_have_text(f"继续改写 {2 * BATCH} 题")
    reword(page)
    expect(page.locator("#status:not(.error)")).to_contain_text("改写完成")
    assert sum(len(texts) for texts, _ in model.calls) == 2 * BATCH
    expect(ticked(page)).to_have_count(1)


def test_a_phone_shows_new_results_and_the_keyboard_does_everything(page):
    page.set_viewport_size(PHONE)
    page.reload()
    paste(page, numbered(21))
    page.click("#options summary")
    reword(page)
    assert is_in_view(page.locator("#cards li").first)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    focused = page.locator("#cards li:focus-within")
    for key in ["ArrowDown", "ArrowRight", "ArrowLeft", "ArrowRight", "z"]:
        page.keyboard.press(key)
    expect(ticked(page)).to_have_text(["如何给0号订单退款"])
    expect(page.locator("li.no .text")).to_have_text(["怎样给0号订单退款"])
    for key in ["ArrowDown"] * 10 + ["ArrowUp"] * 10 + ["Shift+Tab"] * 2:
        page.keyboard.press(key)
        assert is_in_view(page.locator("#cards li:focus-within, .own:focus"))
    page.locator("#cards [type=checkbox]").last.focus()
    page.keyboard.press("ArrowDown")
    expect(focused).to_contain_text("如何给20号订单退款")
    with page.expect_download():
        page.keyboard.press("Control+s")


def test_the_page_explains_itself_and_shows_conflicts(page):
    paste(page, f"{FAQ}\n退款要到哪里申请\t售后\n地址填错了。\t地址\nHow do I pay?\t支付\n{'长' * 201}\t其他")
    expect(page.locator("#check-summary")).to_have_text("1 处重复")
    reword(page)
    expect(page.locator("#check-summary")).to_have_text("1 处冲突，1 处重复")
    expect(page.locator(".clash").first).to_contain_text("意图“售后”的「退款要到哪里申请」")
    page.click("#check-summary")
    page.locator("#findings button", has_text="退款要到哪里申请").click()
    expect(page.locator("article:focus-within h3")).to_have_text("退款要到哪里申请")

    expect(row(page, "怎样申请退款").locator("mark, .origin")).to_have_text(["怎样", "改写模型 · 把握 61%"])
    expect(page.locator("article", has_text="How do I")).to_contain_text("只能改写中文句子")
    expect(page.locator("article").last).to_contain_text("超过 200 字")


def test_the_api_page_has_limits_and_a_sample_reply(page):
    page.click("text=API")
    expect(page.locator("tr", has_text="每句字数")).to_contain_text("200")
    page.click("[data-path='/paraphrase']")
    expect(page.locator(".responses-wrapper")).to_contain_text("如何申请退款")


def test_a_thousand_questions_can_be_reviewed_while_results_arrive(page, model, tmp_path):
    paste(page, numbered(1000))
    page.check("[name=fast]")
    model.allow(1)
    page.click("#run")
    tick(page, "如何给0号订单退款")
    page.locator(".own").first.fill("0号订单")
    model.allow(5)
    expect(page.locator("#run")).to_have_text(f"停止（剩 {1000 - 6 * batch_size(Options(fast=True))} 题）")
    page.keyboard.insert_text("不想要了")
    page.keyboard.press("Enter")
    expect(ticked(page)).to_have_text(["如何给0号订单退款", "0号订单不想要了"])
    model.allow(1000)
    expect(page.locator("#run")).to_have_text("已改写完")
    assert page.locator("*").count() < 2500  # the page's size does not grow with the results
    page.click("#all")
    assert len(added(download(page, tmp_path))) == 3001

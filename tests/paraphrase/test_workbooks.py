"""A workbook comes back as it was, with rows added."""

import io
import random
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from gaixie.errors import UserError
from paraphrase.faq.document import Addition, open_faq

CASES = Path(__file__).parents[1] / "cases"
ROWS = [["问题", "意图"], ["怎么退款", "退款"], ["怎么开票", "发票"]]


def book_of(rows):
    book = Workbook()
    book.active.title = "问答"
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def with_replaced(data, old, new):
    with ZipFile(io.BytesIO(data)) as source, ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def expanded(data, name=None, **options):
    """With one addition to each question."""
    faq = open_faq("faq.xlsx", data=(CASES / data).read_bytes() if isinstance(data, str) else data, **options)
    return faq.write({at: [Addition(f"问下{one.text}", -1)] for at, one in enumerate(faq.questions)}, name)


def sheet_of(data):
    return load_workbook(io.BytesIO(data)).active


def test_number_formats_stay_and_show_in_other_formats():
    sheet = sheet_of(expanded("zeros.xlsx"))
    for line in (2, 3):
        assert [(sheet.cell(line, at).value, sheet.cell(line, at).number_format) for at in (1, 4)] == [
            (1, "00000"),
            (0.15, "0%"),
        ]
    assert "00001,问下怎么申请退款,退款,15%," in expanded("zeros.xlsx", "out.csv").decode()


def test_links_follow_their_rows():
    targets = [cell.hyperlink.target for cell in sheet_of(expanded("links.xlsx"))["C"][1:]]
    assert targets == [f"https://example.com/help/{number}" for number in range(2, 8) for _ in range(2)]


def test_merges_and_rules_grow_over_the_added_rows():
    assert set(map(str, sheet_of(expanded("merged.xlsx")).merged_cells)) == {"A2:A9", "A10:A15", "A16:A21", "A22:A27"}
    book = book_of(ROWS)
    book.active.add_data_validation(DataValidation("list", formula1='"退款,发票"', sqref="B2:B3"))
    book.active.auto_filter.ref, book.active["A3"].font = "A1:B3", Font(bold=True)
    sheet = sheet_of(expanded(saved(book)))
    assert (str(sheet.data_validations.dataValidation[0].sqref), sheet.auto_filter.ref) == ("B2:B5", "A1:B5")
    assert [bool(cell.font.b) for cell in sheet["A"]] == [False, False, False, True, True]


@pytest.mark.parametrize("pin", ["formula", "other sheet", "chart"])
def test_rows_that_something_points_at_stay_where_they_are(pin):
    book = book_of([*ROWS, ["发票在哪", None]])
    book.active.merge_cells("B3:B4")
    if pin == "chart":
        (chart := BarChart()).add_data(Reference(book.active, 2, 2, 2, 3))
        book.active.add_chart(chart)
    elif pin == "formula":
        book.active["C1"], book.active["C3"] = "备注", "=LEN(A3)"
    else:
        book.create_sheet("统计")["A1"] = "=问答!A3"
    before, after = saved(book), expanded(saved(book))
    sheet, added = sheet_of(after), [("问下怎么退款", "退款"), ("问下怎么开票", "发票"), ("问下发票在哪", "发票")]
    assert [row[:2] for row in sheet.values] == [*map(tuple, ROWS), ("发票在哪", None), *added]
    assert (sheet["C3"].value == "=LEN(A3)") == (pin == "formula")
    old, new = ZipFile(io.BytesIO(before)), ZipFile(io.BytesIO(after))
    changed = {name for name in old.namelist() if old.read(name) != new.read(name)} - {"docProps/core.xml"}
    assert changed == {"xl/worksheets/sheet1.xml"}


def test_a_sheet_is_chosen_and_the_others_stay():
    with pytest.raises(UserError, match=r"several sheets \(订单, 发票\); choose one with --sheet"):
        expanded("sheets.xlsx")
    with pytest.raises(UserError, match="no sheet '退货'; give one of 订单, 发票"):
        expanded("sheets.xlsx", sheet="退货")
    for name in ("发票", "2"):
        assert [sheet.max_row for sheet in load_workbook(io.BytesIO(expanded("sheets.xlsx", sheet=name)))] == [3, 5]


def test_the_only_sheet_with_questions_needs_no_flag():
    book = book_of(ROWS)
    notes = book.create_sheet("填写说明", 0)
    for row in (["字段", "说明"], ["问题", "用户会怎么问，每行只填写一个"], ["意图", "同一个意思的问题填同一个名字"]):
        notes.append(row)
    assert [sheet.max_row for sheet in load_workbook(io.BytesIO(expanded(saved(book))))] == [3, 5]


def test_escapes_are_decoded_and_strict_workbooks_are_named():
    data = saved(book_of([["标准问", "相似问"], ["怎么退款CR", "如何退款CR\n退款流程"]]))
    (question,) = open_faq("a.xlsx", data=with_replaced(data, b"CR", b"_x000D_")).questions
    assert question.texts == ["怎么退款", "如何退款", "退款流程"]
    strict = with_replaced(data, b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml")
    with pytest.raises(UserError, match="Strict Open XML"):
        open_faq("a.xlsx", data=strict)


def test_added_text_is_never_a_formula_and_no_formula_is_overwritten():
    output = open_faq("a.xlsx", data=saved(book_of(ROWS))).write({0: [Addition("=1+1")]})
    assert (sheet_of(output)["A3"].value, sheet_of(output)["A3"].data_type) == ("=1+1", "s")
    with pytest.raises(UserError, match="row 2 has a formula"):
        expanded(saved(book_of([["标准问", "相似问"], ["怎么退款", "=A2"]])))


@pytest.mark.parametrize("seed", range(8))
def test_every_row_keeps_its_intent_and_its_link(seed):
    rng, book, expected, additions = random.Random(seed), book_of([["标题"], [], ["意图", "问题", "答案"]]), [], {}
    sheet, line = book.active, 4
    sheet.merge_cells("A1:C2")
    for intent in "甲乙丙丁戊":
        size, sheet[f"A{line}"] = rng.randint(1, 3), intent
        if size > 1:
            sheet.merge_cells(f"A{line}:A{line + size - 1}")
        for at in range(line, line + size):
            sheet[f"B{at}"], sheet[f"C{at}"].hyperlink = f"怎么办{at}", f"https://example.com/{at}"
            new = additions[len(additions)] = [Addition(f"咋办{at}之{number}") for number in range(rng.randint(0, 2))]
            expected += [
                (text, intent, f"https://example.com/{at}") for text in [f"怎么办{at}", *(a.text for a in new)]
            ]
        line += size + rng.randint(0, 1)
    output = open_faq("a.xlsx", data=saved(book)).write(additions)
    sheet, questions = sheet_of(output), open_faq("a.xlsx", data=output).questions
    assert [(one.text, one.intent, sheet[f"C{one.line}"].hyperlink.target) for one in questions] == expected

"""Tables of pairs in the forms that people save: the clean file's pairs, or a message that names the cause."""

import gzip
import json
from pathlib import Path

import pytest
from openpyxl import Workbook

from gaixie.errors import UserError
from paraphrase.corpus.pairs import read_examples
from paraphrase.corpus.recipe import Recipe

ROWS = [
    ("怎么申请退款", "如何申请退款", 1),
    ("在哪里查看订单", "订单在哪儿看", 1),
    ("怎么修改密码", "怎么找回密码", 0),
    ("快递几天能到", "快递要多久才到", 1),
    ("可以开发票吗", "可以换货吗", 0),
    ("会员有什么好处", "会员有啥好处", 1),
    ("为什么不能付款", "为啥付不了款", 1),
]
PAIRS = [[a, b] for a, b, same in ROWS if same]
FAQ = [
    ("怎么申请退款", "退款"),
    ("订单在哪儿看", "订单"),
    ("如何退钱", "退款"),
    ("在哪里查看订单", "订单"),
    ("我想退款怎么办", "退款"),
]
ANSWERS = ["请在订单页提交申请", "打开个人中心即可", "进入设置页面操作", "一般三到五天送达", "支持开具电子发票"]


def table(rows, separator="\t", header=None):
    return "".join(separator.join(map(str, row)) + "\n" for row in [*([header] if header else []), *rows])


def relabelled(no, yes):
    return [(a, b, yes if same else no) for a, b, same in ROWS]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def read(tmp_path):
    """The groups of paraphrases in a file with this content."""

    def read(content, name="pairs.tsv", **recipe):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [row.sentences for row in read_examples(tmp_path / name, Recipe(**recipe)) if row.same]

    return read


NUMBERED = [(number, *row) for number, row in enumerate(ROWS)]
FORMS = {
    "bare.tsv": table(ROWS),
    "header.tsv": table(ROWS, header=["sentence1", "sentence2", "label"]),
    "chinese-header.tsv": table(ROWS, header=["问题一", "问题二", "是否相似"]),
    "unknown-header.tsv": table(ROWS, header=["left", "right", "y"]),
    "title.csv": "客服问句对,,\n导出于三月,,\n,,\n" + table(ROWS, ",", ["句子1", "句子2", "标签"]),
    "title-only.tsv": "客服问句对\n" + table(ROWS),
    "bom-and-id.csv": "\ufeff" + table(NUMBERED, ",", ["id", "query1", "query2", "label"]),
    "unnamed-id.tsv": table(NUMBERED),
    "category.csv": table([(n, "售后", *row) for n, *row in NUMBERED], ",", ["id", "category", "q1", "q2", "label"]),
    "origin.tsv": table([(*row, "web") for row in ROWS], header=["q1", "q2", "label", "source"]),
    "label-first.tsv": table([(same, a, b) for a, b, same in ROWS]),
    "sorted-by-label.tsv": table(sorted(ROWS, key=lambda row: row[2])),
    "yes-no.tsv": table(relabelled("否", "是")),
    "booleans.csv": table(relabelled("FALSE", "TRUE"), ","),
    "floats.csv": table(relabelled("0.0", "1.0"), ";"),
    "quoted.csv": table([[f'"{cell}"' for cell in row] for row in ROWS], ", "),
    "tabs-in.csv": table(ROWS),
    "commas-in.txt": table(ROWS, ","),
    "excel-hint.csv": "sep=;\n" + table(ROWS, ";"),
    "empty-rows.tsv": "\n" + table(ROWS).replace("\n", "\t\t\n\t\t\n"),
    "joined.tsv": table(ROWS[:3], header=["q1", "q2", "label"]) + table(ROWS[3:], header=["q1", "q2", "label"]),
    "no-final-newline.tsv": table(ROWS).rstrip(),
    "unlabelled.tsv": table(PAIRS),
    "问句 对.tsv": table(ROWS),
    "objects.jsonl": json_lines({"sentence1": a, "sentence2": b, "label": str(same)} for a, b, same in ROWS),
    "lists.jsonl": json_lines(ROWS),
    "nested.jsonl": json_lines({"text": a, "paraphrases": [b]} for a, b in PAIRS),
    "windows.csv": table(ROWS, ",").replace("\n", "\r\n").encode("gb18030"),
    "unicode.txt": table(ROWS).replace("\n", "\r\n").encode("utf-16"),
    "packed.tsv.gz": gzip.compress(table(ROWS).encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_pairs(read, name):
    assert read(FORMS[name], name) == PAIRS


def workbook(path, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path.read_bytes()


def test_a_workbook_gives_the_same_pairs(read, tmp_path):
    rows = [["问句对"], [], ["序号", "问题1", "问题2", "标签"], *NUMBERED]
    assert read(workbook(tmp_path / "book.xlsx", rows), "pairs.xlsx") == PAIRS
    with pytest.raises(UserError, match="several sheets"):
        read(workbook(tmp_path / "book.xlsx", rows, rows), "pairs.xlsx")


def test_a_sheet_is_chosen_by_flag(paraphrase, tmp_path):
    workbook(tmp_path / "book.xlsx", [["怎么开发票", "发票怎么开"]], PAIRS)
    paraphrase("preprocess", "-i", tmp_path / "book.xlsx", "--sheet", "Sheet2")
    words = (tmp_path / "pre-book/src.dict").read_text("utf-8").split()
    assert "会员" in words and "发票" not in words


def test_a_label_column_is_known_even_if_the_first_thousands_of_rows_agree(read):
    assert read(table([ROWS[2]] * 3000 + [ROWS[0]])) == PAIRS[:1]


def test_a_line_of_several_sentences_is_a_group(read):
    groups = [[*PAIRS[0], "退款怎么申请", "怎样退款"], *PAIRS[1:]]
    assert read(table(groups)) == groups


def test_a_standard_question_may_stand_beside_each_of_its_wordings(read):
    rows = [
        ["怎么退款", other] for other in ("我想知道如何申请退款", "买的东西不想要了怎么退钱", "请问退款的流程是什么")
    ]
    assert read(table(rows)) == rows


def test_quotation_marks_and_commas_in_plain_tsv_are_text(read):
    rows = [['"已发货"是什么意思', '什么叫"已发货'], ["你好,怎么退款", "请问,如何退款"]]
    assert read(table(rows)) == rows


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [(["问题", "意图"], "问题", "意图"), (["Ask", "Kind"], "ask", "KIND"), (None, "1", "2")],
)
def test_rows_of_one_intent_are_a_group(read, header, text, label):
    groups = read(table(FAQ, ",", header), "faq.csv", text_column=text, label_column=label)
    assert groups == [["怎么申请退款", "如何退钱", "我想退款怎么办"], ["订单在哪儿看", "在哪里查看订单"]]


CASES = Path(__file__).parents[1] / "cases"
GROUPS = [
    ["怎么取消订单", "订单如何取消", "我不想要这单了", "在哪里撤销订单"],
    ["怎么修改收货地址", "地址填错了怎么办", "如何更换收货地址"],
    ["怎么开发票", "发票在哪里申请", "如何开具发票"],
    ["发票抬头可以改吗", "能不能修改发票抬头", "抬头写错了怎么办"],
]


@pytest.mark.parametrize("name", ["hashes.csv", "bars.csv", "newlines.xlsx", "merged.xlsx"])
def test_each_wording_of_a_faq_joins_its_group(read, name):
    columns = {"text_column": "问题", "label_column": "意图"} if name == "merged.xlsx" else {}
    assert read((CASES / name).read_bytes(), name, **columns) == GROUPS


def test_wordings_in_columns_or_without_a_header(read):
    assert read(table(GROUPS, header=["标准问", "相似问1", "相似问2", "相似问3"])) == GROUPS
    assert read(table([first, "||".join(rest)] for first, *rest in GROUPS)) == GROUPS


def test_rasa_gives_its_intents_without_markup(read):
    groups = read((CASES / "rasa.yml").read_bytes(), "nlu.yml")
    assert groups[1:] == [["怎么取消周五的订单", "取消订单要手续费吗"]]


ANSWERED = [(row[0], answer) for row, answer in zip(ROWS, ANSWERS, strict=False)]
STATED = [("我要退款", "请问是哪个订单呢"), ("密码忘了", "可以在设置里找回")]  # only the header shows the answers
REFUSED = {
    "intents": (table(FAQ), "--text-column and --label-column"),
    "named intents": (table(FAQ, header=["text", "intent"]), "--text-column and --label-column"),
    "English intents": (table((text, f"intent_{len(text)}") for text, _ in FAQ), "looks like labels"),
    "numbered intents": (table((text, len(text)) for text, _ in FAQ), "looks like labels"),
    "answers": (table(ANSWERED), "labels or answers"),
    "named answers": (table(ANSWERED, header=["问题", "答案"]), "labels or answers"),
    "Q and A": (table(STATED, header=["Q", "A"]), "labels or answers"),
    "a chat": (table(STATED, header=["用户咨询", "客服回复"]), "labels or answers"),
    "HTML": ("<html><table><tr><td>怎么退款<td>如何退款</table>", "is HTML"),
    "BIO": ("怎\tO\n么\tO\n去\tO\n杭\tB-CITY\n州\tI-CITY\n", "has no intents"),
    "one column": (table([a] for a, _ in PAIRS), "one column"),
    "spaces": (table(PAIRS, " "), "one column"),
    "grades": (table(relabelled(0.4, 4.5)), "column 3 seems to grade"),
    "grades first": (table((grade, a, b) for a, b, grade in relabelled(2, 5)), "column 1 seems to grade"),
    "named grades": (table(relabelled(2, 5), header=["q1", "q2", "score"]), "column 3 seems to grade"),
    "worded verdicts": (table(relabelled("contradiction", "entailment")), "column 3 seems to grade"),
    "Chinese verdicts": (table(relabelled("负例", "正例"), header=["问题1", "问题2", "关系"]), "column 3 seems"),
    "a stray label": (table([*ROWS, ("怎么退货", "如何退货", 2)]), "line 8: has the label '2'"),
    "a few labels": (table([*PAIRS * 300, ROWS[2]]), "line 1501: has a label"),
    "two verdicts": (table((*row, 1 - row[2]) for row in ROWS), "--label-column"),
    "empty": ("\n\n", "is empty"),
    "no rows": ("q1\tq2\tlabel\n", "no rows"),
    "old Excel": (b"\xd0\xcf\x11\xe0" + bytes(60), "save it as .xlsx"),
    "broken workbook": (b"PK\x03\x04" + bytes(60), "not a readable .xlsx"),
    "broken JSON": ('{"a": "怎么退款", "b": "如何退款"}\n{"a": \n', "line 2: is not JSON"),
    "deep JSON": (json_lines([{"a": "怎么退款", "b": [{"text": "如何退款"}]}]), "line 1: nests"),
    "mixed encodings": (table(ROWS * 2000).encode() + table(ROWS).encode("gbk"), "--encoding"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubtful_table_is_refused_with_its_cause(read, case):
    content, cause = REFUSED[case]
    with pytest.raises(UserError, match=cause) as refusal:
        read(content)
    assert "pairs.tsv" in str(refusal.value)


def test_an_unclosed_quotation_mark_does_not_swallow_rows(read):
    with pytest.raises(UserError, match="line 2: has an unclosed quotation mark"):
        read(table(ROWS, ",").replace("在哪里", '"在哪里'), "pairs.csv")


def test_an_unknown_column_is_answered_with_the_choices(read):
    with pytest.raises(UserError, match="no column 'topic'; give one of 问题, 意图"):
        read(table(FAQ, header=["问题", "意图"]), text_column="问题", label_column="topic")


@pytest.mark.parametrize("name", ["header.tsv", "title.csv", "nested.jsonl", "unicode.txt", "packed.tsv.gz", "a.xlsx"])
def test_a_damaged_table_is_read_or_refused(read, mutations, tmp_path, name):
    clean = FORMS.get(name) or workbook(tmp_path / "book.xlsx", ROWS)
    for content in mutations(clean.encode() if isinstance(clean, str) else clean):
        try:
            groups = read(content, name)
        except UserError as error:
            assert name in str(error)
        else:
            assert all(isinstance(sentence, str) and sentence for group in groups for sentence in group)

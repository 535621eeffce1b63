"""A FAQ in each layout comes back in that layout, with its rows and slots whole."""

import csv
import io
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from gaixie.errors import UserError
from paraphrase.faq.document import Addition, open_faq

CASES = Path(__file__).parents[1] / "cases"
READABLE = sorted(path.name for path in CASES.iterdir() if path.name not in ("html.xls", "sheets.xlsx"))
HOTEL = "怎么预订杭州的酒店"


def opened(name, content=None, **options):
    return open_faq(name, data=(CASES / name).read_bytes() if content is None else content.encode(), **options)


def added(name, content, *texts, origin=""):
    """The text of a file after additions to its first question."""
    return opened(name, content).write({0: [Addition(text, -1, origin) for text in texts]}).decode("utf-8-sig")


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def gist(faq):
    return [(one.text, one.intent, one.values, one.wordings) for one in faq.questions]


@pytest.mark.parametrize("name", READABLE)
def test_an_upload_reads_as_the_file_does_and_comes_back(name):
    faq = open_faq(CASES / name)
    assert gist(opened(name)) == gist(faq)
    assert faq.suffix == Path(name).suffix
    again = open_faq(name, data=faq.write({at: [Addition(f"问下{one.text}")] for at, one in enumerate(faq.questions)}))
    found = {text: (one.intent, one.values) for one in again.questions for text in one.texts}
    for one in faq.questions:
        assert all(found[text] == (one.intent, one.values) for text in [*one.texts, f"问下{one.text}"])


@pytest.mark.parametrize("separator", ["##", "|", "||", "\n", "；", "&&"])
def test_results_join_the_cell_with_its_own_separator(separator):
    content = f'标准问,相似问,答案\n怎么退款,"如何退款{separator}退款流程",点退款\n怎么开票,,点开票\n'
    faq = opened("faq.csv", content)
    assert faq.questions[0].wordings == ("如何退款", "退款流程")
    output = faq.write({0: [Addition("咋退钱")], 1: [Addition("咋开票"), Addition("如何开票")]})
    assert rows(output.decode("utf-8-sig")) == [
        ["标准问", "相似问", "答案"],
        ["怎么退款", separator.join(["如何退款", "退款流程", "咋退钱"]), "点退款"],
        ["怎么开票", f"咋开票{separator}如何开票", "点开票"],
    ]
    assert "separator" in faq.refusal(0, f"退{separator}钱") or separator == "\n"


def test_a_header_with_remarks_is_seen_and_a_category_is_no_intent():
    for options in ({}, {"text_column": "问题"}, {"text_column": "问题(必填)"}):
        assert [one.intent for one in opened("hashes.csv", **options).questions][:2] == [
            "怎么取消订单",
            "怎么修改收货地址",
        ]
    assert "咋退钱##退款流程" in added("a.csv", "问题*,相似问（用##分隔）\n怎么退款,\n", "咋退钱", "退款流程")


def test_numbered_columns_are_filled_and_then_extended():
    assert rows(added("a.csv", "标准问,相似问1,相似问2,答案\n怎么退款,如何退款,,点退款\n", "咋退钱", "退款流程")) == [
        ["标准问", "相似问1", "相似问2", "答案", "相似问3"],
        ["怎么退款", "如何退款", "咋退钱", "点退款", "退款流程"],
    ]


@pytest.mark.parametrize("repeated", ["怎么退款", ""])
def test_a_table_with_one_wording_a_row_gets_rows(repeated):
    content = f"标准问,相似问\n怎么退款,如何退款\n{repeated},退款流程\n怎么开票,咋开票\n"
    assert rows(added("a.csv", content, "咋退钱")) == [*rows(content)[:3], ["怎么退款", "咋退钱"], rows(content)[3]]


def test_real_lines_are_marked_in_each_layout():
    assert rows(added("bars.csv", None, "不要了", origin="log"))[1][2:] == ["不要了"]
    assert rows(added("a.csv", "问题\n怎么退款\n", "咋退钱", origin="log"))[2] == ["咋退钱", "怎么退款", "-1", "log"]
    assert added("rasa.yml", None, "订杭州酒店", origin="log").endswith("# origin log: 订[杭州](city)酒店\n")


RASA = """# 酒店
version: "3.1"
nlu:
  - intent: book
    examples:
      - text: |
          怎么预订[杭州](city)的酒店
        metadata:
          sentiment: neutral
      # 下一句
      - text: 有房吗
  - synonym: 杭州
    examples: |
      - 临安
responses:
  utter_hi:
    - text: 你好"""


def test_rasa_yaml_keeps_its_comments_and_other_entries():
    output = added("nlu.yml", RASA, '杭州: "酒店" #咋订')
    assert [line for line in output.splitlines() if "咋订" not in line] == RASA.splitlines()
    expected = yaml.safe_load(RASA)
    expected["nlu"][0]["examples"].insert(1, {"text": '[杭州](city): "酒店" #咋订'})
    assert yaml.safe_load(output) == expected
    examples = yaml.safe_load(added("rasa.yml", None, "杭州酒店咋订"))["nlu"][0]["examples"]
    assert examples.startswith("- 怎么预订[杭州](city)的酒店\n- [杭州](city)酒店咋订\n- 我想订")


def test_rasa_markdown():
    content = "## intent:book\n- 怎么预订[杭州](city)的酒店\n\n## synonym:杭州\n- 临安\n"
    assert added("nlu.md", content, "杭州酒店咋订") == content.replace("酒店\n", "酒店\n- [杭州](city)酒店咋订\n")


@pytest.mark.parametrize("indent", [None, 4])
def test_rasa_json_gets_no_other_keys(indent):
    entity = {"start": 4, "end": 6, "value": "hangzhou", "entity": "city"}
    data = {"common_examples": [{"text": HOTEL, "intent": "book", "entities": [entity]}], "regex_features": []}
    output = added("nlu.json", json.dumps({"rasa_nlu_data": data}, indent=indent), "杭州酒店咋订")
    data["common_examples"].append(
        {"text": "杭州酒店咋订", "intent": "book", "entities": [entity | {"start": 0, "end": 2}]}
    )
    assert json.loads(output) == {"rasa_nlu_data": data}


def test_json_arrays_keep_their_form():
    first, new, second = json.loads(added("array.json", None, "咋退钱"))
    assert [first, second] == json.loads((CASES / "array.json").read_bytes())
    assert new == {"text": "咋退钱", "label": "退款", "source_text": "怎么申请退款", "score": -1}
    assert json.loads(added("a.json", '["怎么退款", "怎么开票"]', "咋退钱")) == ["怎么退款", "咋退钱", "怎么开票"]
    output = added("a.json", '{"name": "店", "intents": [{"tag": "refund", "patterns": ["怎么退款"]}]}', "咋退钱")
    assert json.loads(output) == {"name": "店", "intents": [{"tag": "refund", "patterns": ["怎么退款", "咋退钱"]}]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"label": [[4, 6, "city"]]}, {"label": [[0, 2, "city"]]}),
        ({"spans": [[4, 6]], "size": [4, 600]}, {"spans": [[0, 2]], "size": [4, 600]}),
        ({"label": {"city": {"杭州": [[4, 5]]}}}, {"label": {"city": {"杭州": [[0, 1]]}}}),
        ({"e": [{"startPos": 4, "endPos": 5, "text": "杭州"}]}, {"e": [{"startPos": 0, "endPos": 1, "text": "杭州"}]}),
        ({"entities": '[{"offset": 4, "length": 2}]'}, {"entities": '[{"offset": 0, "length": 2}]'}),
        ({"start": "4", "end": "6"}, {"start": "0", "end": "2"}),
        ({"slots": {"city": "杭州"}}, {"slots": {"city": "杭州"}}),
        (
            {"tokens": list(HOTEL), "tags": "O O O O B-C I-C O O O"},
            {"tokens": list("杭州酒店"), "tags": "B-C I-C O O"},
        ),
    ],
)
def test_annotations_follow_their_entity(before, after):
    content = json.dumps({"text": HOTEL} | before)
    assert opened("a.jsonl", content).questions[0].values == ["杭州"]
    assert json.loads(added("a.jsonl", content, "杭州酒店").splitlines()[1]).items() >= after.items()


def test_tags_of_words_follow_their_entity():
    content = "# intent: book\n预订 O\n杭州 B-CITY\n西湖 E-CITY\n酒店 O\n"
    assert added("a.conll", content, "杭州西湖酒店") == content + "\n# intent: book\n杭州 B-CITY\n西湖 E-CITY\n酒店 O\n"


@pytest.mark.parametrize("text", ["怎么订酒店", "杭州的杭州酒店", "杭州\n酒店", "[杭州](x)酒店", " "])
def test_a_wording_that_would_spoil_the_file_is_refused(text):
    with pytest.raises(UserError, match="cannot add"):
        added("rasa.yml", None, text)


def test_stray_quotes_and_separators(caplog):
    assert opened("quote.csv").questions[0].text == "立即购买按钮在哪"
    assert {one.intent for one in opened("ragged.csv").questions} == {"退款", "地址", "发票"}
    assert "ragged.csv, line 8: more cells" in caplog.text
    assert rows(added("ragged.csv", None, "咋退钱"))[-1][:3] == ["东西坏了", "怎么退货", "退款"]
    shifted = "问题,意图,备注\n怎么退款,退款,\n怎么开票,发票,\n东西坏了,怎么退货,退款,\n"
    assert len(opened("a.csv", shifted).questions) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("html.xls", None, "is HTML"),
        ("a.pdf", "%PDF-1.7\n", "is a PDF"),
        ("a.md", "# 常见问题\n怎么退款\n", "is Markdown"),
        ("a.yml", "questions:\n- 怎么退款\n", "without Rasa's"),
        ("a.yml", "nlu:\n- intent: a\n examples: |\n", "line 3: is not YAML"),
        ("a.yml", "nlu:\n- intent: a\n  examples: [怎么退款]\n", "line 3: lists examples"),
        ("a.json", '{\n"退款": ["怎么退款"],\n"发票": ["怎么开票"]\n}', "neither one array"),
        ("a.json", '[\n{"text": "怎么退款"}\n{"text": "怎么开票"}]', "line 3: is not JSON"),
        ("a.jsonl", '{"text": "去杭州", "entities": [{"start": 3, "end": 9}]}', "line 1: has the offsets 3 to 9"),
        ("a.jsonl", '{"text": "去杭州", "tags": ["O", "B-C"]}', "2 BIO tags for 3 characters"),
        ("a.jsonl", '{"text": "去杭州", "entities": [{"start": 0, "end": 2, "value": "杭州"}]}', "去杭, not 杭州"),
        ("a.txt", "去 v O\n杭州 ns B-C\n", "line 1: is not one token"),
    ],
)
def test_what_is_not_understood_is_named(name, content, message):
    with pytest.raises(UserError, match=message):
        opened(name, content)


def render(name, sentences):
    """A file of sentences, each a list of (piece, entity or None)."""
    if name == "a.txt":
        tagged = (
            [f"{c}\t{'BI'[at > 0] + '-' + kind if kind else 'O'}\n" for p, kind in s for at, c in enumerate(p)]
            for s in sentences
        )
        return "\n".join(map("".join, tagged))
    marked = ["".join(f"[{piece}]({kind})" if kind else piece for piece, kind in one) for one in sentences]
    if name == "a.yml":
        return "nlu:\n- intent: a\n  examples: |\n" + "".join(f"    - {text}\n" for text in marked)
    if name == "a.csv":
        return "text,intent\n" + "".join(f"{text},a\n" for text in marked)
    records = []
    for one in sentences:
        text, entities = "", []
        for piece, kind in one:
            entities += [{"start": len(text), "end": len(text + piece), "entity": kind}] * bool(kind)
            text += piece
        records.append({"text": text, "entities": sorted(entities, key=lambda entity: entity["entity"])})
    return json.dumps({"rasa_nlu_data": {"common_examples": records}}, ensure_ascii=False, indent=2) + "\n"


@pytest.mark.parametrize("name", ["a.txt", "a.yml", "a.csv", "a.json"])
@pytest.mark.parametrize("seed", range(5))
def test_slots_and_original_rows_always_survive(name, seed):
    rng, sentences, expected, additions = random.Random(seed), [], [], {}

    def sentence(slots):
        pieces = [("".join(rng.choices("怎么订去的a😀", k=rng.randint(1, 3))), None) for _ in range(3)] + slots
        return rng.sample(pieces, len(pieces))

    for number in range(20):
        values = rng.sample(["杭州", "周五", "𠀀X", "大床房", "7"], rng.randint(0, 3))
        slots = [(value, f"kind{at}") for at, value in enumerate(values)]
        source, *rewrites = (sentence(slots) for _ in range(rng.randint(1, 4)))
        sentences.append(source)
        expected += [source, *rewrites]
        additions[number] = [Addition("".join(piece for piece, _ in one)) for one in rewrites]
    output = opened(name, render(name, sentences)).write(additions).decode("utf-8-sig")
    if name == "a.csv":
        output = "".join(",".join(row[:2]) + "\n" for row in rows(output))
    assert output == render(name, expected)


@pytest.mark.parametrize("name", ["rasa.yml", "bio.txt", "offsets.jsonl", "array.json", "hashes.csv", "markup.csv"])
def test_a_damaged_file_keeps_its_questions_or_is_refused(mutations, name):
    written = 0
    for content in mutations((CASES / name).read_bytes()):
        with suppress(UserError):
            faq = open_faq(name, data=content)
            fitting = [at for at, one in enumerate(faq.questions) if not faq.refusal(at, f"问下{one.text}")]
            output = faq.write({at: [Addition(f"问下{faq.questions[at].text}")] for at in fitting})
            again = open_faq(f"again{faq.suffix}", data=output, encoding="utf-8")
            assert {one.text for one in faq.questions} <= {one.text for one in again.questions} or faq.suffix == ".txt"
            written += 1
    assert written

"""Metrics against worked examples, and the commands that print them."""

import json
import math

import pytest

from gaixie.errors import UserError
from paraphrase.evaluation import metrics
from paraphrase.evaluation import report as evaluation
from paraphrase.results import read_paddle_results

EVALUATION = "怎么申请退款\t如何申请退款\t退款怎么申请\n在哪里查看订单\t订单在哪儿看\n"


def score(sources, references, outputs):
    return metrics.Scorer(sources, references)(outputs)


def test_each_share_on_a_hand_worked_case():
    sources = ["怎么退款", "QQ怎么充50元", "在哪里看订单", "能换货吗"]
    references = [["如何退款", "怎么退款呢"], ["如何给QQ充50元"], ["在哪里看订单啊"], ["可以换货吗"]]
    outputs = [["怎么退款啊！", "如何退款呀？"], ["ｑｑ如何充50元", "QQ如何充5元", "QQ怎么怎么充50元"], [], []]
    scores = score(sources, references, outputs)
    assert scores["hit@5"] == pytest.approx(100 / 3)  # the third source has no reference but itself
    assert (scores["answered"], scores["per source"]) == (50, 1.25)
    assert scores["copies"] == scores["facts changed"] == scores["stutters"] == 20


def test_only_five_results_count():
    scores = score(["怎么退款"], [["如何退款"]], [[*"甲乙丙丁戊", "如何退款"]])
    assert (scores["hit@5"], scores["per source"]) == (0, 5)


def test_bleu_on_a_hand_worked_case():
    scores = score(["甲乙丙丁戊己庚"], [["甲乙丙丁戊辛"]], [["甲乙丙，丁戊己！"]])
    bleu, self_bleu = 100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25, 100 * math.exp(1 - 7 / 6)
    assert [scores[name] for name in ("BLEU", "self-BLEU", "iBLEU")] == pytest.approx(
        [bleu, self_bleu, 0.8 * bleu - 0.2 * self_bleu]
    )


def test_an_unanswered_source_counts_as_a_copy_in_bleu():
    assert score(["怎么申请退款"], [["如何申请退款"]], [[]])["self-BLEU"] == pytest.approx(100)


def test_evaluate_scores_a_file_beside_the_echo(paraphrase, tmp_path):
    (tmp_path / "eval.tsv").write_text(EVALUATION, "utf-8")
    (tmp_path / "out.tsv").write_text("怎样申请退款\t退款怎么申请\n\n", "utf-8")
    command = ["evaluate", "-i", tmp_path / "eval.tsv", "--outputs", tmp_path / "out.tsv"]
    scores = json.loads(paraphrase(*command, "--json").out)
    assert (scores["model"]["hit@5"], scores["model"]["copies"]) == (50, 0)
    assert (scores["echo"]["hit@5"], scores["echo"]["copies"]) == (0, 100)
    assert paraphrase(*command).out.splitlines()[1].split() == ["hit@5", "50.0", "0.0"]

    (tmp_path / "out.tsv").write_text("怎样申请退款\n", "utf-8")
    assert "has 1 lines for 2 sources" in paraphrase(*command, status=2).err


def test_a_model_scores_the_same_as_its_saved_outputs(paraphrase, model_dir, tmp_path):
    file, outputs = tmp_path / "eval.tsv", tmp_path / "out.tsv"
    file.write_text(EVALUATION, "utf-8")
    outputs.write_text(
        paraphrase("generate", "-i", file, "--model", model_dir, "--fast", "--format", "tsv").out, "utf-8"
    )
    scored = paraphrase("evaluate", "-i", file, "--model", model_dir, "--fast", "--json").out
    assert scored == paraphrase("evaluate", "-i", file, "--outputs", outputs, "--json").out
    assert json.loads(scored)["model"]["answered"] > 0


@pytest.mark.parametrize(
    "results",
    [
        "0\n0\t-1.5\t 如何 退款 <e>\n1\t-2\t 怎样 退款 <e>\n\n1\n\n2\n0\t-3\t 在 哪\n\n",
        "0\t 如何 退款 <e>\n1\t\n2\t 在 哪\n",
    ],
)
def test_result_files_stay_aligned_when_an_input_has_few_results(tmp_path, results):
    (tmp_path / "results").write_text(results, "utf-8")
    assert read_paddle_results(tmp_path / "results") == ["如何 退款", "", "在 哪"]


def test_bleu_of_a_result_file(paraphrase, tmp_path):
    results, references = tmp_path / "results", tmp_path / "gen"
    results.write_text("0\t 如何 申请 退款 <e>\n", "utf-8")
    references.write_text("怎么 申请 退款\t如何 申请 退款\n", "utf-8")
    assert paraphrase("bleu", results, references).out == "BLEU = 100.00\n"
    assert "line 1: is not a line of a result file" in paraphrase("bleu", references, references, status=2).err


def test_damaged_files_are_scored_or_refused(mutations, tmp_path):
    file = tmp_path / "damaged"
    for content in mutations(EVALUATION.encode()):
        file.write_bytes(content)
        try:
            scores = evaluation.evaluate(file, lambda sources: evaluation.read_outputs(file, len(sources)))
        except UserError as error:
            assert "damaged" in str(error)
        else:
            assert scores["echo"]["copies"] == 100

"""The JSON that the server takes and gives, with its limits. The OpenAPI description is made from these."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from paraphrase.limits import MAX_CHARACTERS, MAX_RESULTS, is_too_long
from paraphrase.results import Origin

MAX_TEXTS = 1000
MAX_TERMS = 1000  # to keep, and groups of synonyms
MAX_GROUP = 100  # words in a list of synonyms
MAX_TOTAL_RESULTS = 5000  # the search's work grows with the sentences times n


def _within_limit(text: str) -> str:
    if is_too_long(text):
        raise ValueError(f"is over {MAX_CHARACTERS} characters; split it")
    return text


Text = Annotated[str, Field(max_length=10 * MAX_CHARACTERS)]
Sentence = Annotated[Text, AfterValidator(_within_limit)]


class Settings(BaseModel, extra="forbid", strict=True):
    n: int = Field(5, ge=1, le=MAX_RESULTS, description=f"The most paraphrases for each, up to {MAX_RESULTS}.")
    keep: list[Sentence] = Field([], max_length=MAX_TERMS, description="Terms that must stay unchanged.")
    synonyms: list[Text | Annotated[list[Sentence], Field(max_length=MAX_GROUP)]] = Field(
        [],
        max_length=MAX_TERMS,
        description="Groups of your own synonyms. Each is a list of words, or a line: `运费,邮费` or `花呗 => 分期`.",
    )
    fast: bool | None = Field(
        None,
        description="Use the GRU alone: far sooner, but with few new words. By default, as the server was started.",
    )


class Query(Settings, json_schema_extra={"examples": [{"texts": ["怎么申请退款"], "n": 2, "keep": ["退款"]}]}):
    texts: list[Sentence] = Field(
        max_length=MAX_TEXTS, description=f"Up to {MAX_TEXTS:,} sentences of up to {MAX_CHARACTERS} characters."
    )
    mark: bool = Field(False, description="Whether to give each paraphrase's `origin` and `parts`.")

    @model_validator(mode="after")
    def _is_modest(self) -> Self:
        if len(self.texts) * self.n > MAX_TOTAL_RESULTS:
            raise ValueError(f"asks for over {MAX_TOTAL_RESULTS:,} paraphrases; send fewer texts, or lower n")
        return self


class Part(BaseModel):
    text: str
    changed: bool = Field(description="Whether these words are new or moved.")


class Rewrite(BaseModel):
    text: str
    score: float = Field(description="A log-probability; nearer to 0 is better. 0 marks your own synonym or pair.")
    origin: Origin | None = Field(None, description="What proposed it, if `mark` was asked for.")
    parts: list[Part] | None = Field(None, description="The text in runs of words, if `mark` was asked for.")


class Result(BaseModel):
    source: str
    paraphrases: list[Rewrite] = Field(description="Best first; fewer than n, or none, where no more can be trusted.")


_SAMPLE = [{"text": "如何申请退款", "score": -0.02}, {"text": "退款要怎么办理", "score": -0.07}]


class Answer(
    BaseModel, json_schema_extra={"examples": [{"results": [{"source": "怎么申请退款", "paraphrases": _SAMPLE}]}]}
):
    results: list[Result] = Field(description="One for each text, in order.")


class Pairs(BaseModel, extra="forbid"):
    pairs: list[tuple[Text, Text]] = Field(description="Each a source and its paraphrase.")


class Health(BaseModel):
    status: str = Field(description="Always `ok`.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause and its remedy.")

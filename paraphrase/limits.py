"""The stated limits on input, set well above real use."""

MAX_CHARACTERS = 200  # in a sentence, spaces aside
MAX_RESULTS = 100  # for one sentence
MAX_BEAM = 200


def is_too_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS and sum(map(len, text.split())) > MAX_CHARACTERS

"""The published vectors that `embedding download` can fetch."""

from gaixie.downloads import Resource


def _baidu(dim: int, md5: str) -> Resource:
    return Resource(
        f"Baidu's {dim}-dimension table and its dictionary of 3.2 million words",
        "none stated; published with PaddlePaddle's embedding demo, whose code is Apache-2.0",
        "http://paddlepaddle.cdn.bcebos.com/model_zoo/embedding/",
        {"baidu.dict": "md5:fa03a12321eaab6c30a8fcc9442eaea3", f"model_{dim}.emb": f"md5:{md5}"},
    )


def _fasttext(corpus: str, folder: str, name: str) -> Resource:
    url = f"https://dl.fbaipublicfiles.com/fasttext/{folder}/"
    return Resource(f"fastText's 300-dimension vectors from {corpus}", "CC BY-SA 3.0", url, {name: None})


VECTORS = {
    "baidu-32": _baidu(32, "f88c8325ee6da6187f1080e8fe66c1cd"),
    "baidu-64": _baidu(64, "927cf70f27f860aff1a5703ebf7f1584"),
    "baidu-128": _baidu(128, "a52e43655cd25d279777ed509a1ae27b"),
    "baidu-256": _baidu(256, "b92c67fe9ff70fea53596080e351ac80"),
    "fasttext": _fasttext("Common Crawl and Wikipedia", "vectors-crawl", "cc.zh.300.vec.gz"),
    "fasttext-wiki": _fasttext("Wikipedia", "vectors-wiki", "wiki.zh.vec"),
}

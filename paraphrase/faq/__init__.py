"""Expanding and checking a FAQ. Each step can be called alone, and only `job` writes to disk.

```python
faq = document.open_faq("faq.xlsx", data=upload)  # or from disk, without `data`; also `sheet`, `text_column`, …
faq.questions                                     # each has text, intent, slots, wordings and line
faq.refusal(0, "如何退款")                         # why a text cannot be added to question 0, or None
faq.write({0: [Addition("如何退款")]})             # the same file as bytes, to be named with `faq.suffix`

judge = meaning.Judge.bundled()                   # the scorer; an Expansion without one goes by spelling
expansion = expansion.Expansion(faq.questions, judge, refusal=faq.refusal)
expansion.offer([(0, Addition("如何退款", -0.1))])  # for each offer None, or why it was dropped
expansion.reword(stream)                          # offers the pipeline's results for every question
logs.mine(expansion, judge, lines)                # offers real lines, and gives the FAQ's gaps
expansion.added, expansion.dropped                # `added` is what `faq.write` takes

conflicts.find_conflicts(faq.questions, judge)    # .duplicates and .conflicts
accuracy.compare(before, after, test)             # a classifier's accuracy without and with the added rows
```

A workbook with several sheets of questions raises `gaixie.tables.SeveralSheets`, which lists their `titles`.
"""

"""Training word vectors, and adding words to them later.

corpus (text as ids) → trainer → kernels → lanes; state is what both commands store.
An update also uses placement (where a new word starts), terms (what the segmenter missed) and report.
"""

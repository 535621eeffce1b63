"""Adding words to existing vectors.

The updater counts the new text, has placement estimate each new word, and trains gently. It then writes a report,
with the terms that the segmenter seems to have split.
"""

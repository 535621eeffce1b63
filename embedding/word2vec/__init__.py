"""Training word vectors: skip-gram and CBOW, with character n-grams.

sources → corpus (text as ids) → trainer → subwords, kernels → simd. The state is what training stores for updates.
"""

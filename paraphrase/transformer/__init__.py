"""The bundled transformer, which both rewrites sentences and scores pairs: its tokens, its runtime and its weights."""

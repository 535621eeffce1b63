"""The bundled transformer that rewrites sentences: its tokens, its runtime and its weights."""

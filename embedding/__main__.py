"""`python -m embedding`."""

from embedding.cli import main

main()

"""`python -m paraphrase`."""

from paraphrase.cli import main

if __name__ == "__main__":  # a trainer process imports this module again
    main()

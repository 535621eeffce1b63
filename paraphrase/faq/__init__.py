"""Expanding a table of questions: find its columns, reword its rows, sift the results, and write them."""

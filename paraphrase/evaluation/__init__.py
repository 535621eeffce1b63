"""Metrics against human paraphrases, their report, and the attention plot."""

"""From users' files to batches: tables, pairs, preprocessed data."""

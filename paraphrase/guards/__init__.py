"""What a rewrite must keep: the grammar it rests on, the learned substitutions, and the checks."""

"""The GRU encoder-decoder with copying: its network, its constrained beam search and its small critic."""

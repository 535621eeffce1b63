"""The HTTP service: a gate in front of the routes, and a batcher behind them."""

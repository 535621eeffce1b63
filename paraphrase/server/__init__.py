"""The HTTP service: a gate in front of the routes, a batcher behind them, and the review page in `static`."""

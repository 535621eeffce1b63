"""Training: the starting model, batches, the schedule, the loop, and the job around them."""

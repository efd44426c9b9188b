"""What the trainers share: the epoch loop, checkpoints, sampling, the rate schedule and Adam."""

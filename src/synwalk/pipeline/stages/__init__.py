"""The cached stages of training."""

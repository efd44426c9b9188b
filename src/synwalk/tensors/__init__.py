"""Training of composition tensors.

`trainer.TensorTrainer` minimizes an `Objective` on a `Backend`. `regression` is the default
objective, `counts` is the paper's, and `research` holds the variants of both.
"""

"""The tokenizer, token normalization, syntactic relations and per-language data."""

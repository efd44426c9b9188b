"""From documents to shards of token ids, and from those to a vocabulary."""

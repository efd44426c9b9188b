"""Mining, counting and observing contiguous terms of 2 to 6 words, without a parser."""

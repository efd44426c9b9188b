"""Search over documents, with document vectors and BM25."""

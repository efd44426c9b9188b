"""Tab-separated values."""

from synwalk.corpus.readers.csv import DelimitedReader

READER = DelimitedReader(suffixes=(".tsv", ".tab"), usual_delimiters="\t")

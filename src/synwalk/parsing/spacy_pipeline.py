"""Pairs from any spaCy pipeline that has a dependency parser."""

import hashlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from synwalk.corpus.shards import Shard
from synwalk.errors import OptionError, make_missing_extra_error
from synwalk.parsing.pairs import ShardPairs
from synwalk.runtime.runtime import Runtime
from synwalk.text.relations import get_relation_index

_BATCH_SENTENCE_COUNT = 128


class SpacyPairExtractor:
    """Parses the shards' own tokens and sentences, so that arcs refer to shard positions."""

    def __init__(self, name: str | Path) -> None:
        """Load a pipeline by package name or directory.

        Raises:
            OptionError: spaCy or the pipeline is missing, or it has no dependency parser.
        """
        try:
            import spacy
        except ImportError:
            requirement = f'`parser="spacy:{name}"` needs spaCy'
            raise make_missing_extra_error(requirement, "spacy") from None
        try:
            pipeline = spacy.load(name, exclude=["ner", "lemmatizer", "textcat"])
        except (OSError, ValueError) as error:
            raise OptionError(f"spaCy cannot load the pipeline {name!r}: {error}") from None
        components = map(pipeline.get_pipe_meta, pipeline.pipe_names)
        if not any("token.dep" in component.assigns for component in components):
            raise OptionError(f"The spaCy pipeline {name!r} has no dependency parser.")
        self._pipeline = pipeline
        self._name = Path(name) if Path(name).exists() else name
        digest = hashlib.sha256(pipeline.to_bytes(exclude=["vocab"])).hexdigest()
        self.key = f"spacy {spacy.__version__} {digest}"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, so that a cluster's worker loads the pipeline itself."""
        return SpacyPairExtractor, (self._name,)

    def extract_pairs(self, shard: Shard, runtime: Runtime) -> ShardPairs:
        from spacy.tokens import Doc

        types, spaces = shard.unpack_types(), shard.unpack_spaces()
        spans = [slice(start, end) for start, end in pairwise(shard.sentences.tolist())]
        sentences = (
            Doc(
                self._pipeline.vocab,
                words=[types[type_id] for type_id in shard.tokens[span].tolist()],
                spaces=spaces[span].tolist(),
            )
            for span in spans
        )
        parsed_sentences = self._pipeline.pipe(sentences, batch_size=_BATCH_SENTENCE_COUNT)
        relations = np.empty(len(shard.tokens), np.int8)
        heads = np.empty(len(shard.tokens), np.int32)
        for span, sentence in zip(spans, parsed_sentences, strict=True):
            relations[span] = [
                get_relation_index(token.dep_, token.head.pos_, token.pos_) for token in sentence
            ]
            heads[span] = [span.start + token.head.i for token in sentence]
            runtime.progress.report_progress(len(sentence))
        return ShardPairs.from_arcs(relations, heads)

"""The public interface of a trained model."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from synwalk.errors import QueryError, check_choice, emit_warning
from synwalk.model.data import ModelData
from synwalk.model.pair_types import TENSOR_RELATIONS
from synwalk.model.schema import encode_metadata
from synwalk.model.serialization import load_model_data
from synwalk.query.encoder import TextEncoder, check_tensor
from synwalk.query.explanation import Explanation
from synwalk.query.inputs import (
    check_text,
    convert_vectors,
    format_indices,
    list_operands,
    list_texts,
)
from synwalk.query.searcher import Queries, Searcher, SearchOptions, SearchRequest
from synwalk.query.term_rankings import (
    Phrase,
    count_answer_terms,
    describe_terms,
    format_terms,
    list_relation_names,
    select_top_terms,
)
from synwalk.query.vector_index import ANALOGY_METHODS, Neighbour
from synwalk.runtime.device import open_device
from synwalk.synonyms.records import Synonym
from synwalk.utils.arrays import Array
from synwalk.utils.files import PathLike
from synwalk.utils.linalg import compute_cosine, normalize_rows
from synwalk.utils.table import Table

if TYPE_CHECKING:
    from synwalk.synonyms.ranking import SynonymRanking

type Operands = str | Array | Sequence[str | Array]


def load(path: PathLike, device: str = "cpu") -> "Model":
    """Open a model. Its arrays are memory-mapped, and each is verified when first used.

    Args:
        path: A model directory, or a word2vec, GloVe or fastText file.
        device: "cuda" applies the tensors on a GPU.

    Returns:
        The model. That of a vector file has words but no counts, terms or tensors.

    Raises:
        ModelError: The directory is missing, damaged or in a newer format.
        InputError: The vector file cannot be read.
    """
    path = Path(path)
    data = ModelData.from_vector_file(path) if path.is_file() else load_model_data(path)
    model = Model(data, device)
    model.path = path.resolve()
    return model


def resolve_model(model: "Model | PathLike") -> "Model":
    """Return `model`, or load it if it is a path."""
    return model if isinstance(model, Model) else load(model)


class Model:
    """Word and phrase vectors in one space. Get one from `synwalk.train` or `synwalk.load`.

    A model is immutable, and any number of threads may query it.

    Attributes:
        path: Where it was loaded from, or None.
        data: Its arrays.
        metadata: Its settings and training statistics.
        encoder: Its tokenizer and composition methods.
    """

    def __init__(self, data: ModelData, device: str = "cpu") -> None:
        self.path: Path | None = None
        self.data, self.metadata = data, data.metadata
        self.encoder = TextEncoder(data, open_device(device))
        self._vocabulary = self.encoder.vocabulary
        self._searcher = Searcher(self.encoder)

    @property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, most frequent first."""
        return self._vocabulary.words

    @property
    def vectors(self) -> Array:
        """The vector of each of `words`: (len(model), dim) float32, read-only."""
        return self.data.vectors

    @property
    def counts(self) -> Array:
        """The corpus count of each of `words`; 0 for a word that came from elsewhere."""
        return self.data.counts

    @property
    def families(self) -> Array:
        """For each of `words`, the row of its most frequent inflected form."""
        return self.data.lemma_ids

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return int(self.vectors.shape[1])

    @property
    def relations(self) -> tuple[str, ...]:
        """The relations that have a tensor."""
        return tuple(self.data.tensors)

    @property
    def methods(self) -> tuple[str, ...]:
        """The composition methods that this model supports."""
        return self.encoder.composer.method_names

    @property
    def default_method(self) -> str:
        """The composition method of a query that names none."""
        return self.metadata.default_method

    @property
    def has_phrases(self) -> bool:
        """Whether the model stores multi-word terms."""
        return len(self.data.terms) > 0

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._vocabulary.find_word_id(word) is not None

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<synwalk.Model: {len(self):,} words, dim {self.dim}, relations {self.relations}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds all the arrays, so that it outlives the directory. It opens on the CPU."""
        return Model, (self.data,)

    def __deepcopy__(self, _: object) -> "Model":
        return self

    def info(self) -> dict[str, Any]:
        """Return the sizes, settings, corpus statistics and training losses, as JSON values."""
        summary = {"words": len(self), "dim": self.dim, "methods": list(self.methods)}
        return summary | copy.deepcopy(encode_metadata(self.metadata))

    def embed(
        self,
        texts: str | Iterable[str | None],
        *,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
        allow_empty: bool = False,
    ) -> Array:
        """Return the vectors of words, phrases or documents.

        Args:
            texts: One string, or a list or column of them. A missing or blank item gets a row of
                zeros, with a notice, so that the rows stay aligned.
            method: One of `methods`. Default: `default_method`, and "document" for a sentence or
                a text of more than six words.
            relation: The relation of each pair. Default: the most likely one for its words.
            weight: The scale of the method's correction term. Default: the value tuned in training.
            unknown: What to do with a word that has no vector: "error", "skip", or "infer" one
                from a close spelling or its character n-grams. "zero" is "skip" with `allow_empty`.
                Default: an error in a text of one or two words, and inference in a longer one.
            allow_empty: Silently return zeros for a text in which no word has a vector.

        Returns:
            A (len(texts), dim) float32 array; for one string, a (dim,) vector.

        Raises:
            UnknownWordError: A word has no vector, and `unknown` does not resolve it.
            QueryError: A text has no words, or the model lacks `method`.
            OptionError: An option is invalid, or does not apply to `method`.
        """
        encoder = self.encoder
        options = encoder.resolve_options(method, relation, weight, unknown)
        is_single = isinstance(texts, str)
        if (
            isinstance(texts, str)
            and (vector := encoder.embed_plain_text(texts, options)) is not None
        ):
            return vector
        allow_empty = allow_empty or unknown == "zero"
        text_list = [texts] if isinstance(texts, str) and allow_empty else list_texts(texts)
        batch = encoder.tokenizer.encode_texts(text_list, unknown, allow_empty)
        encoder.warn_unused_options([batch], options)
        vectors = encoder.embed_batch(batch, options, allow_empty)
        if not allow_empty and len(empty_rows := np.flatnonzero(batch.sequences.lengths == 0)):
            emit_warning(
                f"{len(empty_rows):,} of {len(vectors):,} texts are missing or blank, and get "
                f"zero vectors (index {format_indices(empty_rows)})."
            )
        return vectors[0] if is_single else vectors

    @overload
    def similar(  # type: ignore[overload-overlap]
        self,
        texts: str | None = None,
        k: int = 10,
        *,
        positive: Operands | None = None,
        negative: Operands | None = None,
        **options: Unpack[SearchOptions],
    ) -> Table[Neighbour]: ...
    @overload
    def similar(self, texts: Array, k: int = 10, **options: Unpack[SearchOptions]) -> Any: ...
    @overload
    def similar(
        self, texts: Iterable[str | None], k: int = 10, **options: Unpack[SearchOptions]
    ) -> list[Table[Neighbour]]: ...
    def similar(
        self,
        texts: str | Iterable[str | None] | Array | None = None,
        k: int = 10,
        *,
        positive: Operands | None = None,
        negative: Operands | None = None,
        answers: str | None = None,
        hide_shared: bool = False,
        min_count: int | None = None,
        max_count: int | None = None,
        among: Iterable[str] | None = None,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
    ) -> Any:
        """Return the words and terms with the highest cosine to a query.

        Args:
            texts: One text or vector; or a list of texts or a matrix, for many queries.
            k: The maximum number of answers per query.
            positive: Texts or vectors whose unit vectors are added to form one query.
            negative: Texts or vectors whose unit vectors are subtracted from it.
            answers: "words", "phrases" or "both", excluding only the query itself. Default: words
                and terms, excluding the query's words and the terms that repeat them.
            hide_shared: Exclude every answer that has a word of the query, in any inflected form.
            min_count: The minimum corpus count of an answer.
            max_count: The maximum corpus count of an answer.
            among: The only possible answers. They may be any texts.
            method: As in `embed`.
            relation: As in `embed`.
            weight: As in `embed`.
            unknown: As in `embed`. With "skip", a query of a list that has no known word gets an
                empty table, with a notice.

        Returns:
            A table of `Neighbour`s, best first; for many queries, a list of such tables.

        Raises:
            UnknownWordError: A word has no vector, and `unknown` does not resolve it.
            QueryError: The query or a filter is invalid, or the call would return more than ten
                million answers.
            OptionError: An option is invalid, or does not apply to `method`.
        """
        options = self.encoder.resolve_options(method, relation, weight, unknown)
        request = SearchRequest(k, options, answers, hide_shared, min_count, max_count, among)
        request.validate_filters(self._has_counts)
        if positive is not None or negative is not None:
            added, subtracted = (
                list_operands(texts) + list_operands(positive),
                list_operands(negative),
            )
            queries = self._searcher.embed_signed_sum(added, subtracted, options)
            is_single = True
        elif texts is None:
            raise QueryError("Pass a text, a vector, or `positive` and `negative` lists.")
        elif (vectors := convert_vectors(texts, self.dim)) is not None:
            unit_vectors = normalize_rows(np.atleast_2d(vectors))
            queries, is_single = (
                Queries([unit_vectors], [()] * len(unit_vectors)),
                vectors.ndim == 1,
            )
        else:
            queries, is_single = (
                self._searcher.embed_texts([texts], options),
                isinstance(texts, str),
            )
        tables = self._searcher.search_queries(queries, request)
        return tables[0] if is_single else tables

    @overload
    def analogy(  # type: ignore[overload-overlap]
        self,
        a: str,
        b: str,
        c: str,
        k: int = 10,
        *,
        rule: str = "3cosadd",
        **options: Unpack[SearchOptions],
    ) -> Table[Neighbour]: ...
    @overload
    def analogy(
        self,
        a: Sequence[str],
        b: Sequence[str],
        c: Sequence[str],
        k: int = 10,
        *,
        rule: str = "3cosadd",
        **options: Unpack[SearchOptions],
    ) -> list[Table[Neighbour]]: ...
    def analogy(
        self,
        a: str | Sequence[str],
        b: str | Sequence[str],
        c: str | Sequence[str],
        k: int = 10,
        *,
        rule: str = "3cosadd",
        answers: str | None = None,
        hide_shared: bool = False,
        min_count: int | None = None,
        max_count: int | None = None,
        among: Iterable[str] | None = None,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
    ) -> Any:
        """Answer "`a` is to `b` as `c` is to what?". No word of the three texts is an answer.

        Args:
            a: A text, or a list of texts for many analogies.
            b: The same, of the same length.
            c: The same, of the same length.
            k: The maximum number of answers per analogy.
            rule: "3cosadd" or "3cosmul" (Levy and Goldberg 2014).
            answers: "words", "phrases" or "both". Default: words, or all of `among`.
            hide_shared: As in `similar`.
            min_count: As in `similar`.
            max_count: As in `similar`.
            among: As in `similar`.
            method: As in `embed`.
            relation: As in `embed`.
            weight: As in `embed`.
            unknown: As in `similar`.

        Returns:
            A table of `Neighbour`s, best first; for lists, a list of such tables.

        Raises:
            UnknownWordError: A word has no vector, and `unknown` does not resolve it.
            QueryError: The lists differ in length, or a filter is invalid.
            OptionError: An option is invalid, or does not apply to `method`.
        """
        rule = rule.lower() if isinstance(rule, str) else rule
        check_choice("rule", rule, ANALOGY_METHODS)
        if answers is None and among is None:
            answers = "words"
        options = self.encoder.resolve_options(method, relation, weight, unknown)
        request = SearchRequest(k, options, answers, hide_shared, min_count, max_count, among)
        request.validate_filters(self._has_counts)
        queries = self._searcher.embed_texts([a, b, c], options)
        tables = self._searcher.search_queries(queries, request, rule)
        return tables[0] if isinstance(a, str) else tables

    def similarity(
        self,
        first: str,
        second: str,
        *,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
    ) -> float:
        """Return the cosine between the vectors of two texts.

        The keyword arguments and the exceptions are those of `embed`.
        """
        encoder = self.encoder
        options = encoder.resolve_options(method, relation, weight, unknown)
        check_text(first)
        check_text(second)
        first_vector = encoder.embed_plain_text(first, options)
        second_vector = encoder.embed_plain_text(second, options)
        if first_vector is None or second_vector is None:
            allow_empty = unknown == "zero"
            texts = [first, second] if allow_empty else list_texts(first) + list_texts(second)
            batch = encoder.tokenizer.encode_texts(texts, unknown, allow_empty)
            encoder.warn_unused_options([batch], options)
            first_vector, second_vector = encoder.embed_batch(batch, options, allow_empty)
        return compute_cosine(first_vector, second_vector)

    def explain(
        self,
        text: str,
        *,
        method: str | None = None,
        relation: str | None = None,
        weight: float | None = None,
        unknown: str | None = None,
    ) -> Table[Phrase]:
        """Return the parts from which `embed` builds a text's vector, and the evidence for each.

        The keyword arguments and the exceptions are those of `embed`.

        Returns:
            A `Phrase` for each stored term and each pair, in reading order, then one for each
            inferred word. A vocabulary word has a row only if it is the whole text. `source` is
            "word", "term", "rare word", "spelling", "subwords", or how a pair is composed, such as
            "tensor" or "additive". If `embed` uses the document encoder, which ignores terms and
            pairs, a last row has the source "document".
        """
        options = self.encoder.resolve_options(method, relation, weight, unknown)
        check_text(text)
        batch = self.encoder.tokenizer.encode_texts(list_texts(text), unknown, unknown == "zero")
        self.encoder.warn_unused_options([batch], options)
        return Explanation(self.encoder, batch, options).list_parts()

    def relation(self, phrase: str) -> str | None:
        """Return the relation in `phrase` if it has exactly one pair, and None otherwise."""
        # Under the default method, a stored term of three or more words would hide its pairs.
        hides_pairs = len(self.split(phrase)) > 2 and self.has_phrases
        parts = self.explain(phrase, method="additive" if hides_pairs else None)
        relations = [part.relation for part in parts if part.relation]
        return relations[0] if len(relations) == 1 else None

    def phrases(
        self,
        k: int | None = 20,
        *,
        by: str = "association",
        word: str | None = None,
        relation: str | None = None,
        min_count: int | None = None,
        length: int | None = None,
    ) -> Table[Phrase]:
        """Return the corpus's top multi-word terms.

        Args:
            k: The maximum number of terms, or None for all.
            by: "association", "count", or "idiom" for the least literal first.
            word: Only terms that contain this word, in any inflected form.
            relation: Only two-word terms with this relation, including those that mostly occur
                with a gap ("play a role"). `min_count` and "count" then include gapped uses.
            min_count: The minimum count. Default: none; for idioms, 20 or the vocabulary's.
            length: Only terms of this many words, from 2 to 6.

        Raises:
            QueryError: The model has no terms, or `word` is not one vocabulary word.
            OptionError: `by`, `relation` or `length` is invalid.
        """
        word_id = None if word is None else self.word_id(word)
        term_ids = select_top_terms(self.data, by, k, word_id, relation, min_count, length)
        return describe_terms(self.data.terms, self.words, term_ids)

    def synonyms(
        self, k: int | None = 1000, *, kind: str | None = None, min_count: int | None = None
    ) -> Table[Synonym]:
        """Return pairs of terms that a search engine may treat as equivalent, best first.

        Args:
            k: The maximum number of pairs, or None for all.
            kind: Only "acronym", "spelling variant" or "synonym" pairs.
            min_count: The minimum corpus count of both terms.

        Returns:
            A table of `Synonym`s, in which each pair occurs once.

        Raises:
            OptionError: `k`, `kind` or `min_count` is invalid.
            QueryError: `min_count` is given for a vector file.
        """
        return self._synonym_ranking.select_rows(k, kind, min_count)

    def phrase_list(
        self, min_count: int | None = None
    ) -> tuple[list[str], list[str | None], Array]:
        """Return the terms that can be answers, most frequent first.

        Args:
            min_count: The minimum count. Default: 10, or the vocabulary's if that is lower.

        Returns:
            Their texts, their relations (None for three or more words) and their counts.

        Raises:
            QueryError: The model has no terms.
        """
        terms, term_ids = self.data.terms, self.select_term_ids(min_count)
        texts = format_terms(terms, self.words, term_ids)
        return texts, list_relation_names(terms.pair_types[term_ids]), terms.frequencies[term_ids]

    def select_term_ids(self, min_count: int | None = None) -> Array:
        """Return the row in `data.terms` of each term of `phrase_list(min_count)`."""
        term_count = count_answer_terms(self.data, min_count)
        return np.flatnonzero(self.data.terms.frequencies[:term_count] >= (min_count or 0))

    def matrix(self, word: str, relation: str = "adjective-noun") -> Array:
        """Return M = T(v_a, ., .), (dim, dim), for `word` as a pair's noun, object or subject.

        v_b @ M is T(v_a, v_b, .). In a model trained with `rescale`, v_b is the rescaled vector.

        Raises:
            QueryError: `word` is not one vocabulary word, or `relation` has no tensor.
        """
        check_choice("relation", relation, TENSOR_RELATIONS)
        check_tensor(self.data, relation)
        word_id = self.word_id(word)
        root_vector = self.vectors[word_id] * self.data.scales[word_id]
        return self.data.tensors[relation].compute_matrix(root_vector)

    def split(self, text: str) -> list[str]:
        """Return the words of `text` as the vocabulary spells them, whether or not it has them."""
        return self._vocabulary.split_text(text)

    def coverage(self, text: str) -> float:
        """Return the fraction of the words of `text` that are in the vocabulary."""
        words, word_ids = self.split(text), self._vocabulary.word_ids
        return sum(word in word_ids for word in words) / max(len(words), 1)

    def word_id(self, word: str) -> int:
        """Return the row of `word` in `vectors`.

        Raises:
            UnknownWordError: The word is not in the vocabulary.
            QueryError: `word` is not a single word.
        """
        words = self.split(word)
        if len(words) != 1:
            raise QueryError(f"Expected a single word; got {word[:50]!r}.")
        if words[0] not in self._vocabulary.word_ids:
            self._vocabulary.raise_unknown_word(words[0])
        return self._vocabulary.word_ids[words[0]]

    @cached_property
    def _synonym_ranking(self) -> "SynonymRanking":
        from synwalk.synonyms.ranking import SynonymRanking  # other queries start faster without it

        return SynonymRanking(self.data)

    @cached_property
    def _has_counts(self) -> bool:
        return bool(self.counts.any())

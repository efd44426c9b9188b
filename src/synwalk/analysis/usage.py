"""`synwalk.Usage`: a model together with the corpus in its work directory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np

from synwalk.analysis.covariates import encode_groups
from synwalk.analysis.documents import DocumentStore
from synwalk.analysis.examples import Example, build_examples, sample_evenly
from synwalk.analysis.matching import FORMS, Form, Matcher
from synwalk.analysis.occurrence_index import OccurrenceIndex
from synwalk.analysis.results import Comparison, Confidence, Difference
from synwalk.errors import check_choice, check_number
from synwalk.pipeline.corpus_cache import CorpusCache
from synwalk.query.model import Model, resolve_model
from synwalk.query.searcher import SearchFilters
from synwalk.retrieval.corpus_search import CorpusSearcher, SearchResult
from synwalk.runtime.executor import Executor, count_available_cores
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.files import PathLike
from synwalk.utils.table import Table

if TYPE_CHECKING:
    from synwalk.analysis.contexts import ContextReader
    from synwalk.analysis.design import Design
    from synwalk.analysis.sampling import Sampler

_MAX_ROW_COUNT = 10**9
_MAX_DISTINCTIVE_COUNT = 100
_MAX_NEIGHBOUR_COUNT = 1000
_MIN_PARALLEL_DIM, _MAX_THREAD_COUNT = 128, 4


class Usage:
    """Counts, examples and comparisons from a model's corpus.

    A `text` argument is any sequence of words, whether or not the model has a vector for it. The
    first use builds an index, which is kept in the work directory.

    Args:
        model: A model, or the path of one.
        work: Its work directory. Default: the one beside the model.

    Raises:
        ModelError: The work directory does not hold the model's corpus.
    """

    def __init__(self, model: Model | PathLike, work: PathLike | None = None) -> None:
        self.model = resolve_model(model)
        self.corpus = CorpusCache(self.model.path, self.model.metadata, work)
        normalizer = TokenNormalizer.from_metadata(self.model.metadata.tokenizer)
        self.index = OccurrenceIndex(self.corpus, normalizer)
        self.documents = DocumentStore(self.corpus, self.index)
        self.matcher = Matcher(self.index, self.model, normalizer, len(self.corpus.vocabulary))

    @property
    def fields(self) -> list[str]:
        """The names of the documents' fields."""
        return self.documents.field_names

    def count_groups(self, by: str, *, width: float | None = None) -> dict[str, int]:
        """Return the groups that `compare` forms from a field, with their numbers of documents.

        Args:
            by: A field of the documents.
            width: The width of the bins of a numeric field.

        Raises:
            QueryError: There is no such field, or it is not numeric and `width` is given.
        """
        groups = encode_groups(by, self.documents.get_column(by), width, ())
        counts = np.bincount(groups.values[groups.find_present()], minlength=len(groups.levels))
        return dict(zip(groups.levels, counts.tolist(), strict=True))

    def count(self, text: str, *, form: Form = "literal") -> int:
        """Return the number of occurrences of `text` in the corpus.

        Args:
            text: Any sequence of words. Its punctuation must match too.
            form: "literal" counts consecutive tokens. "gapped" counts parsed pairs of two words
                that are not adjacent. "inflected" counts either with another form of a word.

        Raises:
            QueryError: `text` has no words.
            OptionError: `form` is none of the three.
        """
        check_choice("form", form, FORMS)
        return len(self.matcher.find_matches(self.matcher.encode_query(text), form).first)

    def search(self, text: str, k: int = 10, *, ranker: str = "hybrid") -> Table[SearchResult]:
        """Return the documents that best match a query, each with a snippet and its fields.

        Args:
            text: The query.
            k: The maximum number of documents.
            ranker: "vector" ranks by document vectors, "bm25" by stems, and "hybrid" by both.

        Raises:
            QueryError: `text` has no words.
            OptionError: `k` or `ranker` is invalid.
        """
        return self._searcher.search_documents(text, k, ranker)

    @cached_property
    def _searcher(self) -> CorpusSearcher:
        return CorpusSearcher(self.model, self.corpus, self.index.stream, self.documents)

    def examples(
        self,
        text: str,
        k: int = 10,
        *,
        form: Form | Literal["all"] = "literal",
        where: Mapping[str, str] | None = None,
        width: float | None = None,
    ) -> Table[Example]:
        """Return sentences that contain `text`, evenly spaced over its occurrences.

        Args:
            text: Any sequence of words.
            k: The maximum number of sentences.
            form: As in `count`, or "all": literal occurrences, then gapped, then inflected ones.
            where: Fields, each with the group that the documents must be in, as `compare` names it.
            width: The width of the bins of a numeric field in `where`.

        Raises:
            QueryError: `text` has no words, or `where` names no field or group.
            OptionError: `k` or `form` is invalid.
        """
        check_number("k", k, 1, _MAX_ROW_COUNT)
        check_choice("form", form, (*FORMS, "all"))
        query, examples = self.matcher.encode_query(text), Table[Example]()
        groups = [
            encode_groups(name, self.documents.get_column(name), width, [group])
            for name, group in (where or {}).items()
        ]
        for current_form in FORMS if form == "all" else (form,):
            matches = self.matcher.find_matches(query, current_form)
            for group in groups:
                documents = self.index.get_documents(matches.first)
                matches = matches.select_rows(group.find_present()[documents])
            matches = matches.select_rows(sample_evenly(len(matches.first), k - len(examples)))
            examples += build_examples(self.index, self.documents, matches, current_form)
        return examples

    def compare(
        self,
        text: str,
        by: str,
        k: int = 8,
        *,
        width: float | None = None,
        only: Sequence[str] = (),
        control: Sequence[str] = (),
        cluster: str | None = None,
        anchor: Sequence[str] = (),
        keep_style: bool = False,
    ) -> Comparison:
        """Estimate how groups of documents differ in their use of `text`, by embedding regression.

        Args:
            text: Any sequence of words. Its literal occurrences are used.
            by: The field that defines the groups, "folder" or "file".
            k: The maximum number of distinctive words for each group.
            width: The width of the bins of a numeric `by`.
            only: The groups to compare, the reference group first. Default: all.
            control: Categorical or numeric fields to adjust for.
            cluster: A field whose documents are not independent. Default: each document.
            anchor: Texts to which each group's similarity is estimated.
            keep_style: Leave in the differences that the groups show for all words.

        Returns:
            A row for each group, with the tables `effects` and `anchors` and the groups' `vectors`.

        Raises:
            QueryError: A field or group does not exist, fewer than two groups have enough
                occurrences, or the controls determine the group.
            UnknownWordError: An anchor contains a word that has no vector.
        """
        from synwalk.analysis.comparison import compare_term  # imports SciPy

        check_number("k", k, 1, _MAX_DISTINCTIVE_COUNT)
        design = self._build_design(by, width, only, control, cluster)
        query, anchors = self.matcher.encode_query(text), _list_distinct(anchor)
        with self._open_sampler() as sampler:
            return compare_term(
                sampler, query, design, word_count=k, anchors=anchors, keep_style=keep_style
            )

    def differences(
        self,
        by: str,
        k: int = 20,
        *,
        width: float | None = None,
        only: Sequence[str] = (),
        control: Sequence[str] = (),
        cluster: str | None = None,
        keep_style: bool = False,
    ) -> Table[Difference]:
        """Rank the frequent words and terms by how much their use differs between groups.

        Args:
            by: The field that defines the groups, "folder" or "file".
            k: The maximum number of terms.
            width: The width of the bins of a numeric `by`.
            only: The groups to compare. Default: all.
            control: Categorical or numeric fields to adjust for.
            cluster: A field whose documents are not independent. Default: each document.
            keep_style: Leave in the differences that the groups show for all words.

        Returns:
            Terms with a corrected p-value of at most 0.05 first, by the effect's lower bound.

        Raises:
            QueryError: A field or group does not exist, or no term can be tested.
        """
        from synwalk.analysis.ranking import rank_terms  # imports SciPy

        check_number("k", k, 1, _MAX_ROW_COUNT)
        design = self._build_design(by, width, only, control, cluster)
        with self._open_sampler() as sampler:
            return rank_terms(sampler, design, k, keep_style=keep_style)

    def confidence(
        self, text: str, k: int = 10, **filters: Unpack[SearchFilters]
    ) -> Table[Confidence]:
        """Return the neighbours of `text`, with 95% intervals from resampling its documents.

        Args:
            text: Any sequence of words. If the model has not observed it as a whole, its vector is
                computed from the contexts of its literal occurrences.
            k: The number of neighbours.
            **filters: `answers`, `hide_shared`, `min_count`, `max_count` and `among`, as in
                `Model.similar`.

        Raises:
            QueryError: `text` occurs in fewer than two distinct documents.
        """
        from synwalk.analysis.confidence import estimate_neighbour_intervals  # imports SciPy

        check_number("k", k, 1, _MAX_NEIGHBOUR_COUNT)
        query, hashes = self.matcher.encode_query(text), self.index.stream.document_hashes
        matches = self.matcher.group_by_document(self.matcher.find_matches(query))
        return estimate_neighbour_intervals(
            self.model, self._context_reader, text, matches, hashes, k, filters
        )

    @cached_property
    def _context_reader(self) -> "ContextReader":
        from synwalk.analysis.contexts import ContextReader  # imports SciPy

        return ContextReader(self.model, self.corpus, self.index)

    @contextmanager
    def _open_sampler(self) -> Iterator["Sampler"]:
        from synwalk.analysis.sampling import Sampler  # imports SciPy

        # Operations on short vectors hold the interpreter lock most of the time.
        is_parallel = self.model.dim >= _MIN_PARALLEL_DIM
        thread_count = min(count_available_cores(), _MAX_THREAD_COUNT) if is_parallel else 1
        reader = self._context_reader
        with Executor(thread_count) as executor:
            yield Sampler(self.model, self.matcher, reader, executor)

    def _build_design(
        self,
        by: str,
        width: float | None,
        only: Sequence[str],
        control: Sequence[str],
        cluster: str | None,
    ) -> "Design":
        from synwalk.analysis.design import build_design  # imports SciPy

        return build_design(
            self.documents,
            self.index.stream.document_hashes,
            by=by,
            width=width,
            only=_list_distinct(only),
            control=_list_distinct(control),
            cluster=cluster,
        )


def _list_distinct(values: Sequence[str]) -> list[str]:
    """Return the distinct `values`. A single string is one value."""
    return [values] if isinstance(values, str) else list(dict.fromkeys(values))

"""The model and corpus that the explorer serves."""

from pathlib import Path

import synwalk
from synwalk.utils.files import PathLike


class ExplorerState:
    """Shared by all requests.

    Attributes:
        usage: The model's corpus, or None if its work directory is unavailable.
        missing_corpus_message: Why `usage` is None.
    """

    def __init__(self, path: Path, work: PathLike | None) -> None:
        self.model = synwalk.load(path)
        self.name = path.resolve().name
        self.work = work
        self.usage: synwalk.Usage | None = None
        self.missing_corpus_message = (
            "This needs the corpus's text, and the model's work directory was not found. To name "
            "it, restart the explorer with the directory's path."
        )
        try:
            self.usage = synwalk.Usage(self.model, work)
        except synwalk.ModelError:
            if work is not None:
                raise
        self.model.similar(self.model.vectors[0] + 1)  # so that no request waits for the arrays

    def require_usage(self) -> "synwalk.Usage":
        if self.usage is None:
            raise synwalk.ModelError(self.missing_corpus_message)
        return self.usage

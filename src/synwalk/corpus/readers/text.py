"""Plain text: the format of any file that is in no other."""

from collections.abc import Iterator

from synwalk.corpus.documents import DOCUMENT_SEPARATORS, DocumentChunk, split_documents
from synwalk.corpus.readers.base import CorpusFile, DocumentReader, FileKind, ReadContext


class TextReader(DocumentReader):
    kind = FileKind.TEXT

    def read_chunks(self, file: CorpusFile, context: ReadContext) -> Iterator[DocumentChunk]:
        separator = DOCUMENT_SEPARATORS[context.options.documents]
        return split_documents(context.read_blocks(file), separator, file.name, f"{file.path}")


READER = TextReader()

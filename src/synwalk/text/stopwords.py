"""Stop word lists."""

from pathlib import Path

from synwalk.text.languages.en import ENGLISH
from synwalk.text.normalizer import TokenNormalizer
from synwalk.utils.files import PathLike, read_lines


def load_stop_words(path: PathLike | None, use_english: bool, encoding: str) -> tuple[str, ...]:
    """Return sorted lower-case stop words.

    Args:
        path: A file of words delimited by white space or commas, in which `#` starts a comment.
            An entry also contributes its tokens: "don't" adds "do" and "n't".
        use_english: Without `path`, return the English list rather than none.
        encoding: The file's encoding.
    """
    if path is None:
        return tuple(sorted(ENGLISH.stop_words)) if use_english else ()
    normalizer = TokenNormalizer()
    words: set[str | None] = set()
    for _, line in read_lines(Path(path), encoding):
        content = normalizer.normalize_text(line).partition("#")[0]
        words.update(normalizer.extract_words(content))
        words.update(normalizer.normalize_tokens(entry.strip(',;"') for entry in content.split()))
    return tuple(sorted(word for word in words if word))

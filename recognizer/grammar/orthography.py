"""Japanese script, and how words are joined in writing."""

import re

# Kana, kanji, and the marks that go with them, such as 々 and 〇.
JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
_SPACE_IN_JAPANESE = f"(?<={JAPANESE}) (?={JAPANESE})"
TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}  # for str.translate
KANJI_DIGITS = "〇一二三四五六七八九"


def join_words(words: list[str]) -> str:
    """Join words with spaces, except between two in Japanese script."""
    text = " ".join(words)
    return text if text.isascii() else re.sub(_SPACE_IN_JAPANESE, "", text)

"""Snowball's English stemmer. Its two builds give the same stems, so any Python can use any store."""

import sys

if sys.version_info < (3, 15):
    import Stemmer

    LIBRARY = "Stemmer"

    stem_word = Stemmer.Stemmer("english", 0).stemWord
else:
    # The faster build has no wheel here.
    from snowballstemmer.english_stemmer import EnglishStemmer

    LIBRARY = "snowballstemmer"

    def stem_word(word: str) -> str:
        """A stemmer holds the word that it works on, so threads cannot share one."""
        return str(EnglishStemmer().stemWord(word))

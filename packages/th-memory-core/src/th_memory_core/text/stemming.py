"""Tracing English words to their stems. Snowball's two builds give the same ones, so any Python can use any store."""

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


# Forms that a stemmer cannot trace to their word. Those that are common words themselves are left out.
_FORMS = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten,
fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten,
give gave given, go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, index indices,
keep kept, know knew known, learn learnt, lose lost, make made, man men, mean meant, meet met, mouse mice,
overwrite overwrote overwritten, override overrode overridden, pay paid, person people, rebuild rebuilt,
rewrite rewrote rewritten, ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, show shown,
sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, swim swam, take took taken,
teach taught, tell told, think thought, throw threw thrown, understand understood, wear wore worn, win won,
woman women, write wrote written
"""

BASE_FORMS = {form: group[0] for group in map(str.split, _FORMS.split(",")) for form in group[1:]}

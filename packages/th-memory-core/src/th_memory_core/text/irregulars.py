"""English forms that a stemmer cannot trace to their word. Those that are common words themselves are left out."""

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

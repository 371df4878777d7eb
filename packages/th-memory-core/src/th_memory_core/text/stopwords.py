"""Words that carry grammar or politeness rather than a topic."""

_ENGLISH = """
a about after again all also am an and any are as at be because been before being both but by can could d did didn do
does doesn doing don done each for from had has have having he her here hers him his how i if in into is isn it its
just let ll m many may me might more most much must my no nor not now of on one only onto or other our ours over please
re s shall she should so some such t than that the their theirs them then there these they this those through to too
under until up us ve very via was wasn we were what when where whether which while who whom whose why will with
would you your yours
"""
ENGLISH_STOPWORDS = frozenset(_ENGLISH.split())

# So common in requests that they say little, however rare they happen to be among a few hundred memories.
_EVERYDAY = """
actually add always another anything around ask back bad best better big bring call change check come create day
different else even ever every everything far few find first get give go good happen help here instead keep kind know
last like likely little long look lot make maybe mean mention need never new next often old once own part place put
quick really right run same say see seem set show something soon start still sure take tell thing think time today try
turn two use want way well without work write yet
"""
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())

# Cut out of unspaced queries, so each is long or distinctive enough to be rare inside other words. Longer forms first.
_THAI = """
อย่างไร ยังไง เท่าไหร่ เท่าไร เท่าใด เมื่อไหร่ เมื่อไร เมื่อใด ที่ไหน ทำไม อะไร หรือเปล่า หรือไม่ หรือยัง ได้ไหม ไหม มั้ย ไหน ใคร
ครับ ค่ะ หน่อย ด้วย ช่วย อยาก กรุณา สำหรับ เกี่ยวกับ ระหว่าง เพราะ เพื่อ หรือ และ แล้ว แต่ ซึ่ง ที่ ของ ความ การ เป็น คือ กับ จาก
ให้ ได้ ไม่ ต้อง นี้ นั้น ว่า อยู่ จะ ใน ก็ ถ้า
"""
THAI_STOPWORDS = tuple(_THAI.split())

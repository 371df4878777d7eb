"""The words that the rules understand. Thai and Chinese are read as the English word that they stand for."""

# Each line is a reading and its spellings, with _ for a space. A reading of several words is joined by +, and a
# reading of "-" is dropped. These can make two texts a repeat, so only spellings that mean the same belong here.
READINGS = """
- a an the please pls kindly thanks always also just really simply very do does get gets that which there itself
- remember_to remember_that note_that make_sure_to make_sure be_sure_to each_time every_time at_all_times ever fyi btw
- i_want_you_to i_need_you_to i'd_like_you_to i_would_like_you_to
- ensure_that_you ensure_that make_sure_you make_sure_that
- นะ ครับ ครับผม ค่ะ คะ จ้ะ จ้า หน่อย เลย ด้วยนะ เสมอ ทุกครั้ง ตลอด กรุณา โปรด ช่วย ๆ การ ไว้ จะ ก็ นั้น เด็ดขาด ทำการ อย่าลืม จำไว้ว่า
- 请 的 吧 啊 哦 呢 总是 始终 一律 都
not dont doesnt didnt isnt arent
not no never nor ไม่ ไม่เอา ห้าม อย่า ไม่ควร ไม่ใช่ ต้องไม่ ไม่ให้ ห้ามไม่ให้ 不 不要 别 禁止 没有 不得
sometimes not_always ไม่เสมอไป
not+can cant cannot not_allowed_to ไม่ได้ ไม่สามารถ ไม่อนุญาต ไม่อนุญาตให้ 不能 不可以 不允许
not+can forbidden prohibited banned disallowed
not+need optional unnecessary no_need_to not_have_to ไม่ต้อง ไม่จำเป็น ไม่จำเป็นต้อง ไม่บังคับ 不需要 不用 无需
avoid งด หลีกเลี่ยง เลี่ยง 避免
no-longer no_longer no_more stopped_using ripped_out give_up_on เลิก 不再 别再 不要再
no-longer+use stop_using เลิกใช้ 停用 弃用
anymore any_more any_longer อีกต่อไป อีกแล้ว
can may allowed_to allowed allow allows permitted ได้ สามารถ อนุญาต อนุญาตให้ 可以 允许
must should shall has_to have_to need_to needs_to ต้อง ควร 必须 应该 要
need needs needed require requires required mandatory must_have should_have จำเป็น บังคับ ต้องมี 需要
be is_set_to is are am been being คือ เป็น 是 为
was were เคย
will+use จะใช้
have has มี 有
use uses using used ใช้ ใช้งาน 使用 用 采用
prefer preferred the_user_prefers user_prefers ชอบ 喜欢 偏好
we+be im i'm
we i me my our us เรา ผม ฉัน ของเรา 我 我们
you your คุณ 你
all every each ทุก ทั้งหมด 所有 每
and และ 和
or หรือ 或
with กับ ด้วย
in on at inside ภายใน ใน บน ที่ ตอน 在
for สำหรับ เพื่อ
of ของ
to into onto ไป ไปที่ ไปยัง ถึง เข้า 到
from จาก 从
by โดย
via through ผ่าน ทาง ผ่านทาง 通过
before prior_to first_before before_you ก่อน 之前
after หลัง หลังจาก 之后
when whenever เมื่อ เวลาที่
if ถ้า หาก 如果
only เท่านั้น เฉพาะ แค่ 只
than กว่า มากกว่า
instead-of instead_of rather_than in_place_of แทน แทนที่ 而不是 代替 替代
because since เพราะ เนื่องจาก 因为
but however แต่ 但是
now currently nowadays these_days from_today from_now_on going_forward moving_forward for_good
now from_here_on from_here_on_out ตอนนี้ ปัจจุบัน ต่อไปนี้ จากนี้ไป จากนี้ ต่อจากนี้ ตั้งแต่นี้ไป แล้ว 现在 了 已经
switched switched_over changed เปลี่ยน เปลี่ยนใจ
switched+moved moved moved_over migrated migrated_over ย้าย 迁移 迁
switched+raised raised increased upgraded bumped อัปเกรด อัป
switched+lowered lowered reduced decreased downgraded
switched+renamed renamed
switched+to ย้ายไปเป็น ย้ายมาเป็น เปลี่ยนเป็น เปลี่ยนไปเป็น เปลี่ยนมาเป็น ปรับเป็น เพิ่มเป็น ลดเหลือ ลดเป็น เลื่อนเป็น
switched+to 改为 改成 换成 换到 替换为 替换成 切换到 切换成 切换为 升级到 切到 调到 调整到
switched+to+use เปลี่ยนไปใช้ เปลี่ยนมาใช้ ย้ายไปใช้ ย้ายมาใช้ หันมาใช้ 改用
will+switched จะเปลี่ยน จะย้าย
will+no-longer จะเลิก จะเลิกใช้
maybe might perhaps probably อาจ อาจจะ น่าจะ 可能
? ไหม มั้ย หรือยัง หรือเปล่า หรือไม่ 吗
enable enabled enables turn_on turned_on switched_on เปิด เปิดใช้ เปิดใช้งาน 启用 开启
disable disabled disables turn_off turned_off switched_off ปิด ปิดใช้งาน 禁用 关闭
minimum min at_least อย่างน้อย ขั้นต่ำ 至少
maximum max at_most up_to no_more_than สูงสุด ไม่เกิน ห้ามเกิน ต้องไม่เกิน 最多
keep kept retain retained retains store stored stores เก็บ จัดเก็บ
keep+in live_in lives_in live_on lives_on อยู่ที่ อยู่ใน อยู่บน
write written wrote เขียน
send sent ส่ง
build built
run ran รัน 运行
timeout time_out times_out timed_out
database db dbs ฐานข้อมูล 数据库
postgres postgresql
kubernetes k8s
javascript js
typescript ts
repository repo repos
configuration config configs
documentation docs
indent indentation
production prod 生产
development dev
pr prs pull_request pull_requests
test เทสต์ เทส ทดสอบ 测试
thai ไทย ภาษาไทย 泰语
english อังกฤษ ภาษาอังกฤษ 英文 英语
chinese จีน ภาษาจีน 中文
second sec secs วินาที 秒
minute mins นาที 分钟
hour hr hrs ชั่วโมง ชม 小时
day วัน 天
week สัปดาห์
month เดือน
year ปี
all+1+hour hourly
all+1+day daily
all+1+week weekly
all+1+month monthly
all-day all_day
last-weekend last_weekend over_the_weekend
baht thb บาท
% percent เปอร์เซ็นต์
monday วันจันทร์ จันทร์ 周一
tuesday วันอังคาร อังคาร 周二
wednesday วันพุธ พุธ 周三
thursday วันพฤหัส วันพฤหัสบดี พฤหัส 周四
friday วันศุกร์ ศุกร์ 周五
saturday วันเสาร์ เสาร์ 周六
sunday วันอาทิตย์ 周日
1 one หนึ่ง
2 two สอง
3 three สาม
4 four สี่
5 five ห้า
6 six หก
7 seven เจ็ด
8 eight แปด
9 nine เก้า
10 ten สิบ
12 twelve
15 fifteen
20 twenty ยี่สิบ
30 thirty สามสิบ
; . 。
, 、
and &
"""

# Common words that hold one of the spellings above and must not be cut there, and words that the sets below name.
_WHOLE_WORDS = frozenset(
    """
    อย่าง ตัวอย่าง ยกเลิก เลิกงาน ผู้ใช้ ผู้ใช้งาน ค่าใช้จ่าย รายได้ ได้รับ หลังบ้าน ย้อนหลัง ตัวแทน วันที่ ที่อยู่ พื้นที่ ที่สุด หน้าที่
    เจ้าหน้าที่ สถานที่ สถานะ ชนะ คะแนน จัดการ ผู้จัดการ บริการ รายการ โครงการ ต้องการ ราชการ การ์ด ขนส่ง ค่าส่ง รับผิดชอบ
    ถูกต้อง ราคาถูก เข้ารหัส เข้าใจ นำเข้า รหัสผ่าน แต่ละ ตั้งแต่ แต่ง คุณภาพ ทั่วไป ไปรษณีย์ เงินเดือน มีนาคม จ้าง ห้าง
    แลกเปลี่ยน เปลี่ยนแปลง ขั้นตอน เก็บเงิน ขั้น ให้ อยู่ ทำ เวลา ช่วง รองรับ แสดง ตอบ เพิ่ม ตรวจ เรียก ออก ติดตั้ง สร้าง ลบ ใส่ ตั้ง
    แจ้ง อ่าน แก้ รูปแบบ แบบ มืด สว่าง สั้น ยาว ละเอียด กระชับ ชา กาแฟ ชาย ชาติ เช้า บ่าย เย็น เที่ยง โมง ทุ่ม ตี ครึ่ง ครั้ง คน
    ตัวอักษร บรรทัด อัตโนมัติ เอง มือ ซ้าย ขวา ญี่ปุ่น ร้อย พัน หมื่น สตางค์ หมดอายุ อายุ ยัง อยาก ลอง วางแผน หลัก ค่า
    โยคะ อัน ขึ้น ลง ต่าง เส้นทาง ปลายทาง ต้นทาง เดินทาง ช่องทาง
    用户 应用 费用 支持 别名
""".split()
)

NEGATIONS = frozenset("not avoid no-longer without".split())
PREPOSITIONS = frozenset("in for of to from by with via within as".split())
# One text may have these where its repeat has not.
SOFT = frozenset("be must use we in for of with as and all it now : ให้ อยู่ แบบ อัน".split())
# What follows these is their argument, so it cannot differ in a repeat.
BINDING = NEGATIONS | frozenset(
    "before after to from by via only than over instead-of if when unless except until can".split()
)
ORDERING = frozenset("before after than over instead-of".split())
# A phrase that opens with one of these says when a statement holds, so a difference in it is no contradiction.
CONDITIONS = frozenset("for when if unless before after during while except until ช่วง เวลา".split())
ANNOUNCEMENTS = frozenset("switched moved raised lowered renamed no-longer anymore replace now instead".split())
HEDGES = frozenset(
    """
    ? maybe will would could if unless when until plan consider propose want try think say said soon next once yet then
    temporarily today tomorrow some sometimes back revert อยาก ลอง วางแผน ยัง
""".split()
)
# Words with which people frame a rule or a change, and which say nothing of what it is about.
FILLERS = frozenset(
    """
    want like would make sure ensure remember rule actually anyway ok okay so well again forward going onward future
    here out ahead everywhere everything anywhere time new standard convention policy team project repository mind last
    ago last-weekend yesterday recently finally already officially entirely เมื่อวาน 昨天 上周 团队 项目 把
    permanently good better please let its them these those any
    ต่อไป more เรียบร้อย ดีกว่า หมดเลย ทีม ถาวร เอาใหม่ 以后 今后 统一 全
""".split()
)
# Verbs after which a subject has one value at a time, and verbs after which it may well have many.
ASSIGNING = frozenset(
    "be use run keep live go host deploy push send write build manage ship default set prefer อยู่".split()
)
ACCUMULATING = frozenset(
    """
    have support include contain own add show display accept need check cover expose depend call know review available
    install provide offer handle import emit validate track monitor index test log work รองรับ เพิ่ม ใส่ ตรวจ เรียก 支持
""".split()
)
# Of those, the ones that are also nouns, and so count as verbs only right before their object.
ALSO_NOUNS = frozenset("check call review support import monitor test log display".split())
VERBS = ASSIGNING | (ACCUMULATING - ALSO_NOUNS) | frozenset("ตอบ ออก แสดง ติดตั้ง สร้าง ลบ ตั้ง แจ้ง อ่าน แก้ จัดการ ทำ".split())
# Words that link a subject to its value and say little else.
LINKING = ASSIGNING | frozenset(
    "have listen handle locate sit serve put rewritten done made than need can รูปแบบ เวลา".split()
)
PERIODS = frozenset("second minute hour day week month year".split())
UNITS = PERIODS | frozenset(
    """
    ms s m h d kb mb gb tb kib mib gib mi gi k % $ ฿ baht usd px am pm x character
    char line time hz version v
    noon midnight โมง ทุ่ม ตี บ่าย เช้า เย็น เที่ยง ครึ่ง ครั้ง คน ตัวอักษร บรรทัด ร้อย พัน หมื่น
""".split()
)
# Statements about two different ones of these are about different things.
SETTINGS = frozenset(
    """
    production staging development local locally ci uat qa sandbox preview frontend backend mobile desktop web ios
    android unit integration e2e end-to-end legacy internal external admin guest weekend weekday
""".split()
)

# The words that are read as themselves, whatever their inflection.
NAMED_WORDS = _WHOLE_WORDS.union(
    BINDING, CONDITIONS, ANNOUNCEMENTS, HEDGES, ACCUMULATING, LINKING, UNITS, SETTINGS, FILLERS
)

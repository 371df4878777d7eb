"""The words in which anyone asks an agent for anything. They stand in for a user's habits until the log shows those."""

from th_memory_core.text.terms import stem, toneless

_ENGLISH = """
above answer app ask below between bug code continue correct current diff difference done edit example explain feature
file fine finish fix folder function help idea implement issue item keep line list look message move name number open
page please problem project question read remove result sentence short small step task team text thank understand
update user value word work wrong
"""
_STEMS = frozenset(map(stem, _ENGLISH.split()))
_THAI = toneless(
    "ไฟล์ โค้ด บรรทัด ฟังก์ชัน ตัวแปร ตัวอย่าง เปลี่ยน แก้ไข เพิ่ม สร้าง เขียน อธิบาย ปัญหา ข้อความ ตอนนี้ เมื่อกี้ แบบเดิม กลับไป เหมือน"
)
_CHINESE_WORDS = """
代码 文件 问题 修改 需要 使用 可以 功能 实现 项目 页面 用户 内容 添加 增加 显示 现在 之前 之后 以后
时候 直接 检查 分析 所有 应该 已经 如果 然后 什么 怎么 进行 当前 相关 自己 继续 方案 处理
"""
_CHINESE = frozenset(_CHINESE_WORDS.split())
# A pair with one of these is grammar, or straddles two words.
_CHINESE_PARTICLES = frozenset("的了是在和与或我你他它们这那个一不要把被就都也还很吗呢吧啊请帮给让没有")


def is_request_word(word: str) -> bool:
    """`word` may also be a stem, a few Thai letters without tone marks, or a pair of Han characters."""
    if word.isascii():
        return word in _STEMS or stem(word) in _STEMS
    return word in _THAI or word in _CHINESE or not _CHINESE_PARTICLES.isdisjoint(word)

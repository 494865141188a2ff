"""Closed classes of Chinese words, and the parts of jieba's words that belong to them."""

import re
from functools import lru_cache

from stylecap.text.chinese.segmenting import dictionary_tag


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBER = re.compile(r"[\d一二两三四五六七八九十百千几俩半]+|[这那每另]一?")
MEASURES = _words(
    "个 只 条 名 位 辆 匹 头 根 把 张 件 顶 副 块 本 架 艘 座 棵 朵 片 台 支 枚 颗 间 幅 道 场 杯"
)
GROUPS = _words("群 对 双 些 堆 排 队 帮 伙")  # measure words that say how many there are
MANY = _words("很多 许多 好多 不少 若干")
SHORT_PLACES = _words("上 下 里 中 内 外 前 后 旁 边")
PLACES = SHORT_PLACES | _words(
    "上面 下面 里面 外面 前面 后面 上边 下边 里边 前边 后边 旁边 边上 中间 中央 上方 下方 前方 "
    "上空 附近 周围 对面 面前 之间 身边 身后 身上"
)
PREPOSITIONS = _words("在 从 向 往 朝 朝着 沿 沿着 对 对着 给 用 到 把 将 被")
COMPANY = _words("和 与 跟 及 以及 还有")
ASPECTS = _words("着 了 过")
UNSAID = ASPECTS | _words(  # these name nothing in a scene
    "们 正 正在 都 也 还 又 就 很 非常 一起 一直 互相 相互 而 地 得 要 再 起来 下来 下去 出来 过来 "
    "过去 啊 呢 吧 等 这 那 他 她 它 他们 她们 它们 自己"
)
COLOUR = re.compile("[深浅粉]?[红橙黄绿蓝紫粉黑白灰棕褐金银彩]色?")
QUALITIES = _words("大 小 长 短 高 矮 胖 瘦 老 巨大 小小 大大 年轻")
_VERBS = _words(  # which jieba often joins to their objects
    "玩 打 踢 骑 戴 穿 吹 弹 吃 喝 咬 追 抢 接 吐 看 拿 抱 划 钓 遛 爬 荡"
)
_POSTURES = _words("站 坐 躺 趴 蹲")
ACTIONS = (
    _VERBS
    | _POSTURES
    | _words(  # which its dictionary takes for nouns or names
        "叼 踩 滑雪 滑冰 冲浪 攀岩 登山 跑步 散步 走路 游泳 照相 聊天 投篮 跨栏 飞翔 微笑 画画 弯腰"
    )
)
_SHORT_OBJECTS = _words("球 车 马 水 雪 伞 书 船 鱼 狗 山 树")
_WHOLE = _words("正在 现在 晚上 早上 一下 一边 以上 然后 其中 大海 头发 对面 接着 一道")


@lru_cache(maxsize=2**16)
def parts(word: str) -> tuple[str, ...]:
    """As treebanks divide a word of jieba's: 一只, 坐在, 穿着, 水中 and 戴帽子 are two each."""
    if len(word) < 2 or word in _WHOLE or word in PLACES | PREPOSITIONS | UNSAID:
        return (word,)
    number = NUMBER.match(word)
    if number and (rest := word[number.end() :]) and rest[0] in MEASURES | GROUPS:
        return number[0], rest[0], *parts(rest[1:]) * bool(rest[1:])
    if word[-1] in "在着" or (word[-1] in SHORT_PLACES and _is_place(word)):
        return *parts(word[:-1]), word[-1]
    if word[-1] in _POSTURES and (word[:-1] in _SHORT_OBJECTS or not dictionary_tag(word)):
        return *parts(word[:-1]), word[-1]  # jieba makes up words such as 人站
    if word[0] in _VERBS and (word[1] == "着" or _is_thing(word[1:])):
        return (word[0], "着", word[2:]) if word[1] == "着" else (word[0], word[1:])
    return (word,)


def _is_place(word: str) -> bool:
    on_a_thing = word[-1] == "上" and dictionary_tag(word[:-1]) == "n"
    return on_a_thing or dictionary_tag(word) in ("s", "f", "l", "")


def _is_thing(word: str) -> bool:
    return word in _SHORT_OBJECTS or (len(word) > 1 and dictionary_tag(word).startswith("n"))

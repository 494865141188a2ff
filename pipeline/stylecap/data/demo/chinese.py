"""The demo's Chinese, in styles of its own: 诗意 (poetic), 俏皮 (playful) and 忧伤 (sorrowful).

All of its wording is model-written.
"""

from stylecap.data.demo.grammar import Grammar, Productions

NAMES = {
    "bicycle": "自行车",
    "car": "汽车",
    "clock": "时钟",
    "cup": "杯子",
    "kite": "风筝",
    "umbrella": "雨伞",
    "red": "红色",
    "orange": "橙色",
    "yellow": "黄色",
    "green": "绿色",
    "blue": "蓝色",
    "purple": "紫色",
    "pink": "粉色",
}

COMMON: Productions = {
    "subject": "<one><looks><thing> | <one><looks><thing> | <one><detail>的<thing>",
    "looks": "<colour>的 | <colour>的 | <size>的<colour> | <size>的",
    "action": "<does>在<where> | <does>在<where> | 在<where><doing>",
}

THINGS: dict[str, Productions] = {
    "bicycle": {
        "one": "一辆",
        "does": "停 | 立 | 放",
        "doing": "行驶 | 停放",
        "detail": "带着黑色座椅 | 装着细轮子",
        "诗意": "等待远方的旅人 | 追忆夏日的晚风",
        "俏皮": "想和蜗牛比赛 | 拒绝继续锻炼",
        "忧伤": "默默地生锈 | 想念离去的主人",
    },
    "car": {
        "one": "一辆",
        "does": "停 | 开",
        "doing": "行驶 | 停放",
        "detail": "带着黑色轮胎 | 装着深色车窗",
        "诗意": "载满温柔的月光 | 驶向遥远的星河",
        "俏皮": "假装认识路 | 偷偷躲避罚单",
        "忧伤": "告别最后的旅程 | 找不到回家的路",
    },
    "clock": {
        "one": "一座",
        "does": "立 | 放",
        "doing": "转动 | 显示时间",
        "detail": "带着白色表盘 | 装着黑色指针",
        "诗意": "细数流淌的岁月 | 轻唱光阴的歌谣",
        "俏皮": "盼着赶紧开饭 | 假装没人迟到",
        "忧伤": "哀叹虚度的年华 | 送走最后的时光",
    },
    "cup": {
        "one": "一个",
        "does": "放 | 摆",
        "doing": "摆放 | 放置",
        "detail": "装着咖啡 | 带着圆形把手",
        "诗意": "盛满清晨的阳光 | 酝酿芬芳的梦境",
        "俏皮": "想要叫醒懒虫 | 追捕逃跑的饼干",
        "忧伤": "渐渐变得苦涩 | 失去最后的温度",
    },
    "kite": {
        "one": "一只",
        "does": "飞 | 飘",
        "doing": "飞翔 | 飘动 | 盘旋",
        "detail": "拖着长尾巴 | 系着细线",
        "诗意": "伴着清风起舞 | 把思念寄给白云",
        "俏皮": "假装自己是恐龙 | 故意捉弄鸽子",
        "忧伤": "在寒风里挣扎 | 失去逃离的希望",
    },
    "umbrella": {
        "one": "一把",
        "does": "立 | 插 | 放",
        "doing": "张开 | 摆放",
        "detail": "带着弯曲把手 | 装着木头手柄",
        "诗意": "守候江南的烟雨 | 绽放如同莲花",
        "俏皮": "假装自己是蘑菇 | 打算改行当降落伞",
        "忧伤": "承受无尽的冷雨 | 再也无人需要",
    },
}

PLACES: dict[str, Productions] = {
    "beach": {
        "where": "沙滩上 | 海滩上 | 大海旁边",
        "above": "沙滩上空 | 海滩上方 | 大海上空",
        "诗意": "聆听海浪的低语 | 沐浴金色的霞光",
        "俏皮": "忙着晒太阳浴 | 想要吓唬螃蟹",
        "忧伤": "任凭潮水带走一切 | 如同沉船的残骸",
    },
    "field": {
        "where": "草地上 | 田野里 | 山坡前面",
        "above": "草地上空 | 田野上方 | 山坡上空",
        "诗意": "呼吸春天的芬芳 | 陪伴盛开的野花",
        "俏皮": "假装自己是奶牛 | 偷听绵羊的八卦",
        "忧伤": "看着花朵枯萎 | 哀悼逝去的夏天",
    },
    "snow": {
        "where": "雪地上 | 雪地里 | 雪山前面",
        "above": "雪地上空 | 雪地上方 | 雪山上空",
        "诗意": "迎接轻盈的雪花 | 融入洁白的童话",
        "俏皮": "寻找迷路的企鹅 | 给雪人讲笑话",
        "忧伤": "忍受残酷的严冬 | 在寒冷里颤抖",
    },
    "street": {
        "where": "街道上 | 马路上 | 高楼前面",
        "above": "街道上空 | 马路上方 | 高楼上空",
        "诗意": "凝望璀璨的灯火 | 漫游宁静的夜色",
        "俏皮": "到处寻找夜宵 | 想要拦下出租车",
        "忧伤": "迷失于无边的黑暗 | 被冷漠的城市遗忘",
    },
}

SIZES: dict[str, Productions] = {"small": {"size": "小小"}, "large": {"size": "巨大"}}

FACTUAL_FRAMES = """<subject><action>
    <subject><action>
    <subject><action>
    <subject>在<where>
    <where>有<subject>
    <does>在<where>的<colour><thing>
    <where>的<colour><thing>"""

STYLIZED_FRAMES = """<one><looks><thing><action>，<flourish>
    <one><colour>的<thing><does>在<where>，<flourish>
    <one><thing><action>，<flourish>
    <one><mood>的<thing><action>，<flourish>
    <one><mood>的<colour><thing><action>"""

STYLES: dict[str, Productions] = {
    "诗意": {
        "mood": "优雅 | 梦幻 | 轻盈 | 静谧 | 温柔 | 美丽",
        "诗意": "宛如一首小诗 | 仿佛淡雅的画卷 | 怀着甜美的梦",
    },
    "俏皮": {
        "mood": "调皮 | 滑稽 | 笨拙 | 古怪 | 淘气 | 神气",
        "俏皮": "盼着一夜成名 | 活像糊涂的游客 | 为了逃避洗碗",
    },
    "忧伤": {
        "mood": "孤独 | 悲伤 | 凄凉 | 寂寞 | 破旧 | 可怜",
        "忧伤": "徒劳地等待 | 如同褪色的回忆 | 没有任何朋友",
    },
}

CHINESE = Grammar(
    COMMON, THINGS, PLACES, SIZES, STYLES, NAMES, FACTUAL_FRAMES, STYLIZED_FRAMES, "{}。".format
)

"""Emoji sequences and emoticons, as a pattern for the `regex` library."""

from repass.data.language import HAN

_PICTURE = "[\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = (
    "[\U0001f1e6-\U0001f1ff]{2}|[0-9#*]\ufe0f?\u20e3"
    rf"|(?:{_PICTURE}|[^\w\s](?=\ufe0f)){_MODIFIERS}(?:\u200d[^\w\s]{_MODIFIERS})*"
)
_EYE = "[-^＾><＞＜ToO0@*=;.+~→←∩π╯╰≧≦⊙￣•]"
_FEATURE = "^＾_＿∩≧≦╯╰ω▽∀Дд﹏￣⊙◕•´゜°ಠ"
_EMOTICON = (
    # Upright in brackets, perhaps with arms: \(^o^)/
    rf"(?:[\\＼╮ヽ]|(?<![A-Za-z])[oO])?[(（](?=[^()（）]{{0,12}}[{_FEATURE}])"
    rf"(?:(?![A-Za-z]{{2}})[^()（）1-9{HAN}]){{2,14}}[)）](?:[/／╭ノ]|[oO](?![A-Za-z]))?"
    # Upright and bare: ^_^ T_T >.< ^^
    rf"|(?<![A-Za-z0-9])[=o]?(?:{_EYE}_++{_EYE}|\^[-.oω~]?\^+|>\.<|[oO]\.O"
    r"|T[.^]T|-\.-|=[.。]=|\?_\?)[=o]?(?![A-Za-z0-9])"
    # Sideways: :-) ;P. A colon before a bracketed remark is no face.
    r"|(?:[:;：；]'?-(?:[)）]+|[(（]+|[DPpOoxXS*/|>])|[:;：；=]'?[)）]+|[:;][DPp]"
    r"|(?<![A-Za-z\d])<3(?![.,]\d)|[:;]'?\(+(?![^()]{1,40}\)))(?:(?<![\w/(（])|(?![A-Za-z0-9]))"
)
EMOTICON = f"(?P<emoticon>{_EMOJI}|{_EMOTICON})"

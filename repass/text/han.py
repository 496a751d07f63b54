"""What counts as a Chinese character."""

# The inside of a regular expression's character class.
HAN = "〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

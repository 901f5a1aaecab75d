import re


def is_misread(found, text):
    """Whether a reading differs from the text anywhere but at a ``?``, which may stand for anything or nothing."""
    pattern = ".*".join(map(re.escape, re.split(r"\s*\?(?:[\s.,]*\?)*\s*", found)))
    return not re.fullmatch(pattern, text, re.DOTALL)

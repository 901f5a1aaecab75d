"""Users' names and values as C's identifiers, strings and comments."""

import math
import re
from collections.abc import Iterable
from unicodedata import normalize

_RESERVED = re.compile(  # The keywords of C and C++, and the macros in lower case that their headers define.
    "alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|char(8|16|32)_t|class|co_await|"
    "co_return|co_yield|compl|complex|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default|"
    "delete|do|double|dynamic_cast|else|enum|errno|explicit|export|extern|false|far|float|for|friend|goto|i386|if|"
    "imaginary|inline|int|interface|linux|long|math_errhandling|mutable|namespace|near|new|noexcept|noreturn|not|"
    "not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires|restrict|return|"
    "short|signed|sizeof|small|static|static_assert|static_cast|stderr|stdin|stdout|struct|switch|template|this|"
    "thread_local|throw|true|try|typedef|typeid|typename|typeof|typeof_unqual|union|unix|unsigned|using|virtual|void|"
    "volatile|wchar_t|while|xor|xor_eq|noron_notes"
)


def identifiers(names: Iterable[str]) -> list[str]:
    """Return a different plain name for each: ``Điểm thi`` becomes ``diem_thi``."""
    found: dict[str, None] = {}
    for name in names:
        letters = re.sub("[\u0300-\u036f]", "", normalize("NFKD", name).lower().replace("đ", "d"))
        stem = "_".join(re.findall("[a-z0-9]+", letters)) or "column"
        stem = f"column_{stem}" if stem[0].isdigit() else f"{stem}_" if _RESERVED.fullmatch(stem) else stem
        name, number = stem, 1
        while name in found:
            name = f"{stem.rstrip('_')}_{(number := number + 1)}"
        found[name] = None
    return list(found)


def string(text: str | None) -> str:
    """UTF-8, in octal, so that no compiler's code page changes it. Two question marks could start a trigraph."""
    if text is None:
        return "NULL"
    escaped = {byte: f"\\{chr(byte)}" for byte in b'"\\?'}
    return '"' + "".join(escaped.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in text.encode()) + '"'


def comment(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    return "/* " + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", shown) + " */"


def double(value: float) -> str:
    return repr(float(value)) if math.isfinite(value) else "-INFINITY" if value < 0 else "INFINITY"

"""Every note, caution, verdict and error, as a code with values.

The words are in ``catalogue/``, as gettext files. The code ``sheets.absent`` is an entry of ``sheets.po``, with its
English and its Vietnamese side by side. ``Message("sheets.absent", name=name)`` is the English as a ``str``, which
keeps its code and values so that it can be ``worded`` in the reader's language where it is shown. A string operation
gives plain English, so build one message from others with ``joined``, or by passing them as values.
"""

from noron.messages.language import Language, LanguageName, marks, speaking, worded
from noron.messages.message import Message, figure, joined, plain, say, spoken, verbatim
from noron.messages.phrases import counted, decimals_for, digits, in_each_language, listed, sentences, suggest, term

__all__ = [
    "Language",
    "LanguageName",
    "Message",
    "counted",
    "decimals_for",
    "digits",
    "figure",
    "in_each_language",
    "joined",
    "listed",
    "marks",
    "plain",
    "say",
    "sentences",
    "speaking",
    "spoken",
    "suggest",
    "term",
    "verbatim",
    "worded",
]

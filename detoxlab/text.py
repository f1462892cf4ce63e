"""The one spelling in which texts are compared: queries, prefixes and listed words."""

import unicodedata

# Not the two joiners, which Persian, Indian scripts and emoji need.
_INVISIBLE = (
    "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u02bc\u00b4\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u2033", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys(_INVISIBLE, "")
)


def normalise(text: str) -> str:
    """`text` in lower case, with single spaces between its words and none around them.

    Accents are composed and styled or full-width letters made plain (Unicode's NFKC), curly quotes
    and dashes become their ASCII forms, invisible characters go, and a dotted capital I is `i`.
    """
    if not text.isascii():
        # Before NFKC, which would turn an acute accent typed as an apostrophe into a space, and
        # after it, since it makes some of these characters from others.
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN)).translate(_PLAIN)
        text = unicodedata.normalize("NFKC", text.lower().replace("i\u0307", "i"))
    return " ".join(text.lower().split())


def normalise_prefix(prefix: str) -> str:
    """The same for a text that goes on. A trailing space stays: it says that a word is finished."""
    return normalise(f"{prefix}a")[:-1]

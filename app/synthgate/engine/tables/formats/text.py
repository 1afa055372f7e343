"""Bytes as text."""

import codecs
from functools import partial

from synthgate.errors import InputError

ASCII_EXAMINED = 200_000


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with no byte order mark, and the encoding that it was in."""
    import chardet

    # One accent on the last line decides, so all is examined unless there is no such byte.
    examined = ASCII_EXAMINED if data.isascii() else len(data)
    era = chardet.EncodingEra.MODERN_WEB
    detect = partial(chardet.detect, encoding_era=era, max_bytes=examined, compat_names=False)
    encoding = encoding or detect(data)["encoding"]
    if encoding is None:
        raise InputError(
            "binary_file",
            "The file holds binary data, not a table. Send CSV, TSV, Parquet, Excel, JSON Lines, "
            "SAS, SPSS or Stata; if it is text, give its `encoding`.",
        )
    if encoding == "ascii" and data.isascii():
        return data, "utf-8"
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    except UnicodeError:
        message = (
            f"The file is not valid {encoding} text. Give its `encoding`, or save it as UTF-8."
        )
        raise InputError("wrong_encoding", message) from None

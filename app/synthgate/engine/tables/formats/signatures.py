"""Telling a file's format from its first bytes."""

import io
import re
import zipfile

from synthgate.errors import InputError

READ = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1\x15",
    "xls": rb"\xd0\xcf\x11\xe0",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xpt": rb"HEADER RECORD\*{7}LIB",
    "sav": rb"\$FL[23]@",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
}
# What people send in place of a table. Read as text, some would pass for one.
NOT_READ = {
    "an R data file": rb"RD[ABX][23]\n|[ABX]\n\x00\x00\x00[\x02\x03]",
    "an SQLite or Access database": rb"SQLite format 3\x00|\x00\x01\x00\x00Standard ",
    "a database dump": (
        rb"PGDMP\x01|(?i:(--[^\n]*\n\s*)*-- (mysql|mariadb|postgresql database|phpmyadmin sql) dump"
        rb"|(\s*(--|/\*)[^\n]*\n)*\s*(pragma \w+ ?=|begin transaction;"
        rb"|(create|drop) table [^,\n]*[(;]|insert into [^\n]*\bvalues\b))"
    ),
    "an Arrow or Feather file": rb"ARROW1\x00|FEA1\x00",
    "a SAS file from PROC CPORT": rb"\*\*COMPRESSED\*\* ",
    "an encrypted Parquet file": rb"PARE[^\x00-\x08]{0,3}[\x00-\x08]",
    "a PDF document": rb"%PDF-",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table[ >]|tr>|meta |style)",
    "a tar, 7z, RAR or Zstandard archive": (
        rb"(?s).{257}ustar[\x00 ]|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd"
    ),
}
# These are zip archives too, known by a member.
NOT_READ_ZIPS = {
    "an OpenDocument file": "META-INF/manifest.xml",
    "a binary Excel workbook": "xl/workbook.bin",
    "a Word document": "word/document.xml",
    "an Apple Numbers file": "Index/Document.iwa",
}
HEAD = 4096


def format_of(data: bytes) -> str:
    """One of `READ`, or else xlsx or text. A known format that is not read is refused by name."""
    head = data[:HEAD]
    format = next((name for name, start in READ.items() if re.match(start, head)), "text")
    if format == "zip":
        members = zipfile.ZipFile(io.BytesIO(data)).namelist()
        if "xl/workbook.xml" in members:
            return "xlsx"
        others = [kind for kind, member in NOT_READ_ZIPS.items() if member in members]
    else:
        others = [kind for kind, start in NOT_READ.items() if re.match(start, head)]
    if others:
        message = f"The file is {others[0]}. Export the table as CSV, Parquet or xlsx."
        raise InputError("unsupported_format", message)
    return format

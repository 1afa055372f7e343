"""Made-up identifiers: the shape of the real ones, and no link to them."""

import os
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from synthgate.engine.tables.levels import TEXT, compacted, flags, joined
from synthgate.engine.tables.table import Column

SHAPES = 1000
LONGEST = 64
BATCH = 100_000
# A prefix that this many distinct values share belongs to the scheme and not to a person.
SHARED_BY = 10
# Reserved for examples, so that no mail reaches anyone.
DOMAIN = "@example.org"
ALPHABETS = {"9": "0123456789", "1": "123456789", "a": "abcdefghijklmnopqrstuvwxyz"}
ALPHABETS |= {"A": ALPHABETS["a"].upper(), "f": "0123456789abcdef"}


def mint(real: Column, rows: int, rng: np.random.Generator) -> Column:
    """`rows` distinct values that no real row holds. They grow longer where the shape runs out."""
    if real.missing.all():
        return real.holding(np.full(rows, np.nan if real.ordered else -1))
    if real.ordered:
        return real.holding(_numbers(real, rows, rng))
    levels = pa.concat_arrays([real.levels.cast(TEXT), _strings(real, rows, rng)])
    codes = np.arange(len(real.levels), len(levels), dtype=np.int32)
    # A categorical dtype lists the real values, so it must not pass to the release.
    dtype = "category" if str(real.style.dtype) == "category" else real.style.dtype
    return replace(real, values=codes, levels=levels, style=replace(real.style, dtype=dtype))


def _numbers(real: Column, rows: int, rng: np.random.Generator) -> NDArray[np.float64]:
    finite = real.values[np.isfinite(real.values)]
    decimals = min(real.style.decimals, 6)
    taken = np.unique(np.round(finite * 10**decimals).clip(-(2**53), 2**53)).astype(np.int64)
    # Whole orders of magnitude, so that the range tells nothing of the first or last real id.
    low = 10 ** (len(str(max(taken.min(initial=2**53), 1))) - 1)
    high = min(10 ** len(str(taken.max(initial=1))), 2**53)
    if real.type in ("date", "datetime"):
        high = int(taken.max(initial=1))
    high = max(high, low + 2 * (rows + len(taken)))
    drawn = low + rng.choice(high - low, rows + len(taken), replace=False)
    return drawn[~np.isin(drawn, taken)][:rows] / 10**decimals


def _strings(real: Column, rows: int, rng: np.random.Generator) -> pa.Array:
    used = compacted(real).levels
    examples = used.take(rng.integers(len(used), size=SHAPES)).to_pylist()
    prefix = ""
    if len(set(examples)) >= SHARED_BY:
        prefix = re.split(r"\d", os.path.commonprefix(examples))[0]  # noqa: RUF071
    suffix = DOMAIN if all("@" in example for example in examples) else ""
    bodies = [example[len(prefix) :][:LONGEST] for example in examples]
    bodies = [body.partition("@")[0] for body in bodies] if suffix else bodies
    hexadecimal = all(re.fullmatch(r"[0-9a-f-]*[a-f][0-9a-f-]*", body) for body in bodies[:20])
    shapes = [_shape(body, hexadecimal and len(body) >= 16) for body in bodies]

    taken = _loosely(real.levels.cast(TEXT))
    minted = pa.array([], TEXT)
    while len(minted) < rows:
        wanted = 2 * (rows - len(minted)) + 20
        batches = [_draw(shapes, min(BATCH, wanted - n), rng) for n in range(0, wanted, BATCH)]
        drawn = joined([prefix, pa.concat_arrays(batches), suffix])
        keys = _loosely(drawn)
        first = np.unique(pc.dictionary_encode(keys).indices, return_index=True)[1]
        fresh = np.sort(first[~flags(pc.is_in(keys, taken))[first]])
        minted = pa.concat_arrays([minted, drawn.take(fresh)])
        taken = pa.concat_arrays([taken, keys.take(fresh)])
        if len(fresh) < wanted / 10:
            shapes = [shape + (shape[-1] if shape[-1:] in ALPHABETS else "9") for shape in shapes]
    return minted[:rows].take(rng.permutation(rows))


def _shape(text: str, hexadecimal: bool) -> str:
    """The text with each character replaced by the name of its alphabet, but for punctuation."""
    if hexadecimal:
        return re.sub(r"\w", "f", text)
    shape = "".join(
        "9" if c.isdigit() else "A" if c.isupper() else c if c in " .,:/()+_-#@" else "a"
        for c in text
    ).strip()
    return "1" + shape[1:] if text[:1] in tuple(ALPHABETS["1"]) else shape or "9"


def _draw(shapes: list[str], count: int, rng: np.random.Generator) -> pa.Array:
    picked = np.array(shapes, "S")[rng.integers(len(shapes), size=count)]
    pattern = picked.view(np.uint8)
    characters = pattern.copy()
    for name, alphabet in ALPHABETS.items():
        places = pattern == ord(name)
        characters[places] = rng.choice(np.frombuffer(alphabet.encode(), np.uint8), places.sum())
    return pa.array(characters.view(picked.dtype), pa.large_binary()).cast(TEXT)


def _loosely(values: pa.Array) -> pa.Array:
    """Values as someone searching for a real one would see them."""
    bare = pc.replace_substring_regex(pc.utf8_lower(values), r"[^\pL\pN]", "")
    return pc.utf8_ltrim(bare, "0")

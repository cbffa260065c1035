"""Measures that read bits as a string of any length."""

import itertools
from typing import Any

import numpy as np
from scipy.special import entr

from simbias.complexity import lz76
from simbias.complexity.bits import apply


def lz76_parse(sequence: Any) -> list[Any]:
    """Cut a sequence of any symbols into its LZ76 words: strings for a string, and else lists.

    >>> lz76_parse("1001111011000010")
    ['1', '0', '01', '1110', '1100', '0010']
    """
    if not isinstance(sequence, str):
        sequence = sequence.tolist() if hasattr(sequence, "tolist") else sequence
    numbers: dict[Any, int] = {}
    try:
        sequence = sequence if isinstance(sequence, str) else list(sequence)
        symbols = np.array([numbers.setdefault(s, len(numbers)) for s in sequence], np.intp)
    except TypeError:
        raise ValueError(f"Expected one sequence of symbols; got {sequence!r:.80}.") from None
    if any(isinstance(symbol, float) and np.isnan(symbol) for symbol in numbers):
        raise ValueError("The sequence holds NaN, which equals no symbol, not even itself.")
    ends = lz76.word_ends(symbols).tolist() if numbers else []
    return [sequence[start:end] for start, end in itertools.pairwise([0, *ends])]


def lz76_words(sequence: Any) -> int:
    """Count the LZ76 words of a sequence of any symbols, the unfinished last one included.

    >>> lz76_words("abababab")
    3
    """
    return len(lz76_parse(sequence))


def lempel_ziv(bits: Any) -> Any:
    """Return K = log₂ n · (N(x) + N(x reversed)) / 2 for n bits x (Supplement Eq. 3).

    N counts LZ76 words. A string of all zeros or all ones has K = log₂ n.

    >>> lempel_ziv("1001111011000010"), lempel_ziv(["0000", "0101"]).tolist()
    (26.0, [2.0, 6.0])
    """

    def measure(rows: np.ndarray) -> np.ndarray:
        words = (lz76.count_words(rows) + lz76.count_words(rows[:, ::-1])) / 2
        # Only a constant string has at most two words in both directions, but for 01 and 10.
        constant = (words <= 2) & (rows[:, 0] == rows[:, -1])
        return np.log2(rows.shape[1]) * np.where(constant, 1, words)

    return apply(measure, bits)


def entropy(bits: Any) -> Any:
    """Return S = −p log₂ p − (1 − p) log₂ (1 − p), where p is the share of ones.

    >>> entropy("0101")
    1.0
    """

    def measure(rows: np.ndarray) -> np.ndarray:
        ones, n = np.count_nonzero(rows, axis=1), rows.shape[1]
        return (entr(ones / n) + entr((n - ones) / n)) / np.log(2)

    return apply(measure, bits)

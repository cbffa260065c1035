"""Lempel and Ziv's 1976 parse, compiled in two ways.

A word runs from the end of the last one until it is no longer a copy of anything that starts
earlier. The unfinished last word counts, as in Kaspar and Schuster's algorithm.
"""

import numpy as np
from numba import njit

_compile = njit(nogil=True, cache=True)
_ABREAST = 256  # Strings parsed side by side, one to a vector lane.
_LONGEST_ABREAST = 8192  # That parse takes time n²/64, and the other n log² n.
_ONE, _TOP = np.uint64(1), np.uint64(63)


@_compile
def _count_abreast(packed: np.ndarray, length: int) -> np.ndarray:
    """Count the words of bit strings, which are the columns of ``packed``.

    ``alive`` has a bit for each earlier position at which a copy of the present word could go on.
    """
    words, strings = packed.shape
    alive = np.zeros((words, strings), np.uint64)
    counts, flip, carry, found, fresh = np.zeros((5, strings), np.uint64)
    counts += _ONE
    fresh -= _ONE
    for at in range(1, length):
        last, place = at >> 6, np.uint64(at & 63)
        here = packed[last]
        for s in range(strings):
            flip[s] = (here[s] >> place & _ONE) - _ONE
            counts[s] -= fresh[s]
            carry[s] = found[s] = 0
        for word in range(last + 1):
            earlier = (_ONE << place) - _ONE if word == last else ~np.uint64(0)
            bits, live = packed[word], alive[word]
            for s in range(strings):
                match = (live[s] | fresh[s]) & earlier & (bits[s] ^ flip[s])
                live[s] = match << _ONE | carry[s]
                carry[s] = match >> _TOP
                found[s] |= match
        for s in range(strings):
            fresh[s] = np.uint64(0) - np.uint64(found[s] == 0)
    return counts


@_compile
def _suffix_order(symbols: np.ndarray) -> np.ndarray:
    """Sort the suffixes, by doubling the length of the prefixes that are ranked."""
    n, span = len(symbols), 1
    rank = symbols.astype(np.int64) + 1
    while True:
        key = rank * (n + 2)
        key[: n - span] += rank[span:]
        order = np.argsort(key, kind="mergesort")
        rank[order[0]] = 1
        for i in range(1, n):
            rank[order[i]] = rank[order[i - 1]] + (key[order[i]] != key[order[i - 1]])
        span *= 2
        if rank[order[-1]] == n:
            return order


@_compile
def word_ends(symbols: np.ndarray) -> np.ndarray:
    """Return where each word ends, for symbols numbered from 0 to at most their count.

    The longest earlier copy of a suffix is at one of the two earlier suffixes that sort nearest it.
    """
    n = len(symbols)
    nearest, stack = np.full((n, 2), -1), [-1]
    for start in _suffix_order(symbols):
        while stack[-1] > start:
            nearest[stack.pop(), 1] = start
        nearest[start, 0] = stack[-1]
        stack.append(start)
    ends = [0]
    while ends[-1] < n:
        at, longest = ends[-1], 0
        for source in nearest[at]:
            size = 0
            while source >= 0 and at + size < n and symbols[source + size] == symbols[at + size]:
                size += 1
            longest = max(longest, size)
        ends.append(min(n, at + longest + 1))
    return np.array(ends[1:])


def count_words(rows: np.ndarray) -> np.ndarray:
    """Count the words of each row of bits."""
    length = rows.shape[1]
    if length > _LONGEST_ABREAST:
        return np.array([len(word_ends(row.astype(np.intp))) for row in rows])
    packed = np.packbits(np.ascontiguousarray(rows), axis=1, bitorder="little")
    packed = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8")
    counts = np.empty(len(rows), np.int64)
    for at in range(0, len(rows), _ABREAST):
        group = slice(at, at + _ABREAST)
        counts[group] = _count_abreast(np.ascontiguousarray(packed[group].T), length)
    return counts

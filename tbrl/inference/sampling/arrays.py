"""The sampler's array types, and operations on rows and on log weights."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Indices = NDArray[np.int32]
type Counts = NDArray[np.int32]


def pad_theories(theories: Indices, width: int, padding: int) -> Indices:
    padded = np.full((len(theories), width), padding, np.int32)
    padded[:, : theories.shape[1]] = theories
    return padded


def find_distinct_rows(counts: Counts) -> tuple[Counts, NDArray[np.intp]]:
    """Return the distinct rows of `counts`, and the index among them of each row."""
    bit_lengths = [int(maximum).bit_length() for maximum in counts.max(axis=0, initial=0)]
    columns = [column for column, length in enumerate(bit_lengths) for _ in range(length)]
    masks = np.array([1 << bit for length in bit_lengths for bit in range(length)], np.int32)
    flags = counts[:, columns] & masks > 0
    packed = np.zeros((len(flags), flags.shape[1] // 64 * 8 + 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    keys = packed.view(np.uint64 if packed.shape[1] == 8 else f"V{packed.shape[1]}").ravel()
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return counts[first_indices], inverse


def compute_log_sum(log_values: Floats, axis: int = 0) -> Floats:
    """Return the log-sum-exp of `log_values` along `axis`."""
    maxima = log_values.max(axis=axis, keepdims=True)
    maxima[np.isinf(maxima)] = 0
    with np.errstate(divide="ignore"):
        log_sums: Floats = np.log(np.exp(log_values - maxima).sum(axis=axis)) + maxima.squeeze(axis)
    return log_sums


def compute_group_log_sums(log_values: Floats, group_indices: NDArray[np.intp], group_count: int) -> Floats:
    """Return the log-sum-exp of `log_values` within each group."""
    maxima = np.full(group_count, -np.inf)
    np.maximum.at(maxima, group_indices, log_values)
    sums = np.bincount(group_indices, np.exp(log_values - maxima[group_indices]), group_count)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(sums) + maxima, float)

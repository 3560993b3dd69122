import numpy as np


def describe(words):
    return {
        "words": set(words),
        "pairs": {frozenset(pair) for pair in zip(words, words[1:])},
        "bytes": [word.encode() for word in words],
        "lengths": np.array([len(word) for word in words], dtype=int),
        "shortest": (min(map(len, words), default=np.inf), None),
    }

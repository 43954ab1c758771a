"""Clusters of text in their own words: distinctive words and phrases, or a log's template."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import regex
from scipy import sparse

from coterie.data.baskets import Baskets
from coterie.data.column import Column
from coterie.data.tokens import UNSPACED, VARYING, token_sequences
from coterie.data.vocabulary import Vocabulary
from coterie.explain.features import Features
from coterie.explain.naming import NAMELESS
from coterie.explain.traits import FAINTEST, contrast

NAME_PARTS = 3
FAINTEST_PART = 0.1  # of the first part's score
PHRASE_SHARE = 0.4  # a phrase stands for a word if it makes up this much of the word's score
CANDIDATES = 40
LONGEST_TEXT = 2_000  # characters of a text that are searched for phrases or a template
PARTICLES = {"up", "out", "off", "down", "back"}  # stop words that may end a phrase, as in "top up"

WILDCARD = "<*>"
TEMPLATE_LINES = 200
CONSTANT = 0.9  # the share of a cluster's lines that hold a word of its template

_UNSPACED, _VARYING = regex.compile(UNSPACED, regex.V1), regex.compile(VARYING, regex.V1)
_ENDING = regex.compile(r"(?<=...)(?:ing|ed|e?s|e)$")
_WORD = regex.compile(r"\w+")
_WILDCARDS = regex.compile(r"<\*>(?:[\s.,:/@_-]*<\*>)+")


def topic_names(text: Column, features: Features, groups: range) -> list[str]:
    """The words and phrases whose rate in each cluster contrasts most with that in the others."""
    terms, holders = _terms(text, features.unused)
    counts, totals = features.members @ holders, holders.sum(axis=0)
    are_common = holders[features.is_first].sum(axis=0) >= max(features.floor, 1)
    ranked = []
    for group in groups:
        held, size = counts[[group]], max(features.sizes[group], 1)
        outside = (totals[held.indices] - held.data) / max(len(features.groups) - size, 1)
        scores = contrast(held.data / size, outside) * are_common[held.indices]
        best = np.argsort(-scores, kind="stable")[:CANDIDATES]
        scored = {terms[held.indices[place]]: scores[place] for place in best}
        ranked.append(_without_echoes({term: s for term, s in scored.items() if s >= FAINTEST}))
    names = [", ".join(parts[:NAME_PARTS]) or NAMELESS for parts in ranked]
    uses, pairs = Counter(names), zip(names, ranked, strict=True)
    return [
        ", ".join(parts[: NAME_PARTS + 2]) or name if uses[name] > 1 else name
        for name, parts in pairs
    ]


def _terms(text: Column, stop: set[str]) -> tuple[list[str], sparse.csr_array]:
    """The words and the pairs of neighbouring words, and which rows hold each."""
    texts = [str(each)[:LONGEST_TEXT] for each in text.categories.values]
    starts, indices, vocabulary = token_sequences([*texts, ""])
    words = vocabulary.values.tolist()

    def are(test: Iterable[object]) -> np.ndarray:
        return np.fromiter(map(bool, test), bool, len(words))[indices]

    are_characters = are(_UNSPACED.match(word) and word not in stop for word in words)
    tell = are(word not in stop and len(word) > 1 for word in words)
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    pairs = tell[:-1] & (tell | are(map(PARTICLES.__contains__, words)))[1:]
    pairs |= are_characters[:-1] & are_characters[1:]
    pairs &= owners[:-1] == owners[1:]
    keys = indices[:-1][pairs].astype(np.int64) * len(words) + indices[1:][pairs]
    keys, numbers, copies = np.unique(keys, return_inverse=True, return_counts=True)
    terms = np.full((len(indices), 2), -1, np.int32)
    terms[tell, 0] = indices[tell]
    repeated = np.flatnonzero((copies > 1) | (len(texts) < len(text.values)))
    places = np.full(len(keys), -1)
    places[repeated] = len(words) + np.arange(len(repeated))
    terms[:-1][pairs, 1] = places[numbers]
    halves = ((words[key // len(words)], words[key % len(words)]) for key in keys[repeated])
    phrases = [("" if _UNSPACED.match(pair[0]) else " ").join(pair) for pair in halves]
    numbered = Vocabulary(np.arange(len(words) + len(phrases), dtype=np.int64))
    baskets = Baskets.from_entries(2 * starts, terms.ravel(), numbered)
    return words + phrases, baskets.take(text.values % len(baskets)).matrix()


def _without_echoes(scores: dict[str, float]) -> list[str]:
    """From the best: each word or its strongest phrase, if it adds a stem that is not yet said."""
    parts: list[str] = []
    said: set[str] = set()

    def stems(term: str) -> set[str]:
        return (
            set(term)
            if _UNSPACED.match(term)
            else {_ENDING.sub("", word)[:5] for word in term.split()}
        )

    for term, score in scores.items():
        if (
            stems(term) & said if _UNSPACED.match(term) else stems(term) <= said
        ) or score < FAINTEST_PART * max(scores.values()):
            continue
        phrases = (each for each in scores if each != term and term in each.split())
        part = next((each for each in phrases if scores[each] >= PHRASE_SHARE * score), term)
        word = next((each for each in parts if each in part.split()), None)
        if word is None:
            parts.append(part)
        elif scores[part] >= PHRASE_SHARE * scores[word]:
            parts[parts.index(word)] = part
        else:
            continue
        said |= stems(part)
    return parts


def template(text: Column, members: np.ndarray, floor: int = 1) -> str:
    """The members' commonest line, with a wildcard for each value and each word that varies.

    So too for a word that fewer than `floor` of these rows hold.
    """
    codes = text.values[members[:: -(-len(members) // TEMPLATE_LINES)]]
    lines = [str(line)[:LONGEST_TEXT] for line in text.categories.values[codes[codes >= 0]]]
    masked = Counter(_VARYING.sub(WILDCARD, line).strip() for line in lines)
    holders: Counter[str] = Counter()
    for line, copies in masked.items():
        holders.update(dict.fromkeys(_WORD.findall(line), copies))
    fewest = max(CONSTANT * len(lines), floor)
    commonest = min(masked, key=lambda line: (-masked[line], line), default="")
    pattern = _WORD.sub(lambda word: word[0] if holders[word[0]] >= fewest else WILDCARD, commonest)
    return _WILDCARDS.sub(WILDCARD, pattern) if _WORD.search(pattern) else WILDCARD

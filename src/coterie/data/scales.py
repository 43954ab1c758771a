"""Answers that have an order though they come as text, such as never, sometimes and always."""

from collections.abc import Sequence
from typing import Any

# Each scale rises from left to right. Wordings of one step are joined by a slash.
_SCALES = (
    "strongly disagree/completely disagree/totally disagree/disagree strongly, disagree,"
    " somewhat disagree/slightly disagree/tend to disagree/disagree somewhat,"
    " neutral/neither/undecided/neither agree nor disagree/neither disagree nor agree,"
    " somewhat agree/slightly agree/tend to agree/agree somewhat, agree,"
    " strongly agree/completely agree/totally agree/agree strongly",
    "never, almost never/very rarely, rarely/seldom, occasionally, sometimes, about half the time,"
    " often/frequently, very often/very frequently, usually/most of the time, almost always,"
    " always/all the time",
    "never, yearly/annually, quarterly, monthly, weekly, daily, hourly",
    "none, very low, low, medium/moderate/mid/med/average/normal, high, very high,"
    " critical/urgent/extreme",
    "none, mild, moderate, severe, very severe",
    "terrible, very poor/very bad, poor/bad, below average, fair, average/ok/okay/neutral,"
    " above average, good, very good, excellent, outstanding",
    "not at all, very little, a little/slightly, somewhat, moderately, quite a bit,"
    " very/very much/a lot, extremely/a great deal",
    "much worse, worse, somewhat worse, same/the same/about the same, somewhat better, better,"
    " much better",
    "definitely not, probably not, maybe/might or might not/possibly, probably/probably yes,"
    " definitely/definitely yes",
    "extra small/xs, small, medium, large, extra large/xl",
    "beginner/novice, intermediate, advanced, expert",
    *(
        f"extremely {bad}, very {bad}/not at all {good}, {bad}/not {good}, not very {good},"
        f" somewhat {bad}, slightly {bad},"
        f" neutral/neither {good} nor {bad}/neither {bad} nor {good},"
        f" slightly {good}, somewhat {good}, moderately {good}/fairly {good}, {good},"
        f" very {good}, extremely {good}"
        for bad, good in (
            ("dissatisfied", "satisfied"),
            ("unsatisfied", "satisfied"),
            ("unlikely", "likely"),
            ("unimportant", "important"),
            ("unhappy", "happy"),
            ("difficult", "easy"),
            ("negative", "positive"),
        )
    ),
)
_RANKS = [
    {wording: rank for rank, step in enumerate(scale.split(", ")) for wording in step.split("/")}
    for scale in _SCALES
]
MOST_ANSWERS = 64  # a scale in all its spellings has fewer


def scale_order(answers: Sequence[Any]) -> list[int] | None:
    """The positions of the answers from lowest to highest, if all are steps of one scale."""
    if not 2 <= len(answers) <= MOST_ANSWERS or not all(isinstance(a, str) for a in answers):
        return None
    words = [" ".join(answer.lower().replace("_", " ").split()) for answer in answers]
    for ranks in _RANKS:
        if all(word in ranks for word in words):
            return sorted(range(len(words)), key=lambda at: (ranks[words[at]], words[at]))
    return None

"""The verdict on a model's structure, in plain words."""

# By structure: of several clusters, and of one.
VERDICTS = {
    "groups": (
        "They are real groups, with gaps or valleys between them.",
        "The rows form one group.",
    ),
    "continuum": (
        "They are segments of a continuum, with no gaps between them: a fair way to divide the "
        "rows, but one near a border could go either way.",
        "The rows form one continuum, with no gaps to divide it at.",
    ),
    "none": (
        "There are no groups: the data is no different from noise, so these clusters have no gaps "
        "between them and are arbitrary.",
        "There are no groups: the data is no different from noise.",
    ),
}

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
import regex

import coterie
from coterie import DataError
from coterie.data.schema import Schema
from coterie.data.tokens import VARYING, token_sequences

TOPICS = ["my card was declined at the shop", "the parcel never came to our door"]


def tokens(text, is_log=False):
    _, indices, words = token_sequences([text], is_log)
    return " ".join(words.values[indices])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don\u2019t like my MP3 player!", "i don't like my mp3 player"),
        ("\uff21\uff22\uff23 cafe\u0301 हिन्दी 한국어 😀", "abc café हिन्दी 한국어 😀"),
        ("Write to ann@example.org or see https://example.org/a by 2031", "write to or see by"),
        ("游戏NPC", "游 戏 npc"),
        ("half \ud83d pair", "half pair"),
    ],
)
def test_prose_is_split_into_words(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    "value",
    [
        "-17.5",
        "node7",
        "0xff",
        "deadbeef",
        "10.0.0.1:80",
        "fe80::abcd:ef:aa:bb",
        "550e8400-e29b-41d4-abcd-446655440000",
        "2024-03-01T10:00:00.5Z",
        "Sun Dec  4 04:47:44",
        "10/Oct/2000:13:55:36",
        "ann@example.org",
    ],
)
def test_a_value_in_a_log_gives_no_token(value):
    line = f"Mod_A|id={value}|onTick"
    assert tokens(line, is_log=True) == "mod a id ontick"
    assert not regex.search(r"\w", regex.sub(VARYING, "*", value, flags=regex.V1))


def test_rows_count_their_words_and_the_pairs_of_unspaced_scripts():
    rows = Schema.learn(["Tea, tea and TEA", None, "一二三。四"], kind="sets")[1]
    assert list(map(set, rows)) == [{"tea", "and"}, set(), {*"一二三四", "一二", "二三"}]
    assert rows.counts[:2].tolist() == [3, 1]


def test_the_lines_of_a_log_differ_only_by_template():
    events = ["Mod_A|5001|onTick {}", "Mod_B|5001|sumEnergy total={}", "Mod_C|5001|disk sd{}"]
    lines = [f"20240301-10:00:{n % 60:02}:{n}|{events[n % 3].format(n % 7)}" for n in range(90)]
    schema, rows = Schema.learn(lines, kind="sets")
    assert schema.is_log
    assert not Schema.learn(TOPICS, kind="sets")[0].is_log
    codes = Schema.learn([f"t{n % 2}w{n % 5} A{n % 7}" for n in range(70)], kind="sets")[1]
    assert len(codes.items) == 17
    assert sorted(Counter(rows.hashes()).values()) == [30, 30, 30]
    assert coterie.cluster(lines).n_clusters_ == 3


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, iter])
def test_strings_are_clustered_and_predicted_as_text(make, tmp_path):
    model = coterie.cluster(make(TOPICS * 20))
    model.save(tmp_path / "model")
    later = make(["Card declined!", "Parcel never came.", "zebra"])
    assert coterie.load(tmp_path / "model").predict(later).tolist() == [*model.labels_[:2], -1]
    assert model.n_clusters_ == 2


def test_a_model_of_a_text_column_reads_that_column_or_bare_text():
    frame = pd.DataFrame({"id": [1, 2], "message": TOPICS})
    schema, rows = Schema.learn(frame, kind="sets", text="message")
    assert schema.described == ("id",)
    assert rows.passthrough.columns["message"].categories.values.tolist() == TOPICS
    for later in frame[["message"]], TOPICS, [topic.split() for topic in TOPICS]:
        assert schema.read(later, "Model").hashes().tolist() == rows.hashes().tolist()
    with pytest.raises(DataError, match="needs column 'message'"):
        schema.read(frame[["id"]], "Model")
    with pytest.raises(DataError, match="'id' holds numbers, and not text"):
        Schema.learn(frame, kind="sets", text="id")

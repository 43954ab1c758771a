import gzip
import os

import numpy as np
import polars as pl
import pytest

from coterie import DataError
from coterie.files.labels import write_labels
from coterie.files.options import ReadOptions
from coterie.files.source import open_source
from coterie.files.writing import check_output
from tests.files import samples
from tests.files.plain import lines, people


@pytest.fixture
def labelled(save, tmp_path):
    """The path of the labels 0, 1, 2... written for some content."""

    def labelled(content, name="out.csv", **options):
        source = open_source([save(content)], ReadOptions(**options))
        write_labels(source, np.arange(sum(map(len, source.batches()))), tmp_path / name)
        return tmp_path / name

    return labelled


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,b\n007,1.50\n008,NA\n", {}, "a,b,cluster\n007,1.50,0\n008,NA,1\n"),
        ("Title\na;b\nx;1,5\n;\ny;2,5\n", {}, 'a,b,cluster\nx,"1,5",0\ny,"2,5",1\n'),
        ("a,b\n1,2\n,\n3,4,\n", {}, "a,b,cluster\n1,2,0\n3,4,1\n"),
        ("a,b\n007,1\n008,2\n", {"id": "a"}, "a,cluster\n007,0\n008,1\n"),
        ("cluster,b\nx,1\ny,2\n", {}, "cluster_2,b,cluster\nx,1,0\ny,2,1\n"),
        (
            "tea,jam\n\n,\njam\nNA\n",
            {"layout": "baskets"},
            'items,cluster\n"tea,jam",0\njam,1\nNA,2\n',
        ),
        ("o,i\n02,tea\n01,jam\n02,oil\n", {"id": "o", "item": "i"}, "o,cluster\n02,0\n01,1\n"),
        (samples.LIBSVM_COUNTS, {}, "row,label,cluster\n1,1,0\n2,2,1\n3,1,2\n"),
        ('{"tags": ["=a", "b"]}\n', {}, "tags,cluster\n'=a|b,0\n"),
    ],
)
def test_labels_stand_beside_what_the_user_wrote(labelled, content, options, expected):
    assert labelled(content, **options).read_text() == expected


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+1", " =A1", "-2e3*A1"])
def test_formulas_stay_text_and_negative_numbers_stay_numbers(labelled, cell):
    written = labelled(f"=head,n\nx,-1.5\n{cell},-2e-3\n", layout="table").read_text()
    assert written == f"'=head,n,cluster\nx,-1.5,0\n'{cell},-2e-3,1\n"


def test_parquet_has_numbers_where_nothing_is_lost(labelled):
    frame = pl.read_parquet(labelled("a,b,c,d\n007,1,1.5,=x\n008,,2,y\n", "out.parquet"))
    assert frame.rows() == [("007", 1, 1.5, "=x", 0), ("008", None, 2.0, "y", 1)]
    assert frame.dtypes == [pl.String, pl.Int64, pl.Float64, pl.String, pl.Int64]


def test_every_kind_of_output_is_streamed_in_order(labelled, little_memory):
    table = people(900)
    table[500][0] = '"a,b"'
    expected = pl.read_csv(lines(table).encode()).with_columns(cluster=pl.int_range(900))
    packed = gzip.decompress(labelled(lines(table), "out.csv.gz").read_bytes())
    assert pl.read_csv(packed).equals(expected)
    assert pl.read_csv(labelled(lines(table), "out.tsv"), separator="\t").equals(expected)
    assert pl.read_parquet(labelled(lines(table), "out.parquet")).equals(expected)


def test_standard_output(save, capfd):
    write_labels(open_source([save("a\n1\n2\n")], ReadOptions()), np.array([0, -1]), "-")
    assert capfd.readouterr().out == "a,cluster\n1,0\n2,-1\n"


@pytest.mark.parametrize("count", [1, 3])
def test_a_failed_write_leaves_the_old_file(save, tmp_path, count):
    source, old = open_source([save("a\n1\n2\n")], ReadOptions()), save("old", "out.csv")
    with pytest.raises(DataError, match="rows that were labelled"):
        write_labels(source, np.zeros(count, int), old)
    assert old.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_an_output_is_never_an_input(save, tmp_path):
    path = save("a\n1\n")
    (tmp_path / "soft.csv").symlink_to(path)
    os.link(path, tmp_path / "hard.csv")
    for name in "data.csv", "soft.csv", "hard.csv":
        with pytest.raises(DataError, match="is an input"):
            check_output(tmp_path / name, [path])
    with pytest.raises(DataError, match="folder does not exist"):
        check_output(tmp_path / "absent" / "out.csv", [path])
    with pytest.raises(DataError, match="is a folder"):
        check_output(tmp_path, [path])


def test_a_line_end_in_a_cell_is_written_back_as_it_was(labelled):
    written = labelled('k,note\r\n1,"two\r\nlines"\r\n2,one\r\n').read_bytes()
    assert written == b'k,note,cluster\n1,"two\r\nlines",0\n2,one,1\n'


@pytest.mark.parametrize("names", [None, {0: "=VIP, first"}])
def test_names_and_other_columns_follow_the_cluster(save, tmp_path, names):
    source = open_source([save("a,confidence\n1,2\n3,4\n")], ReadOptions())
    extra = {"confidence": np.array([0.5, 1.0])}
    write_labels(source, np.array([0, -1]), tmp_path / "out.csv", extra, names)
    expected = {"a": [1, 3], "confidence_2": [2, 4], "cluster": [0, -1], "confidence": [0.5, 1]}
    expected |= {"cluster_name": ["'=VIP, first", None]} if names else {}
    assert pl.read_csv(tmp_path / "out.csv").to_dict(as_series=False) == expected


@pytest.mark.parametrize("name", ["out.json", "out.HTML", "out.csv.zip", "out.xls", "out.feather"])
def test_no_extension_misnames_the_labels(labelled, name):
    with pytest.raises(DataError, match="cannot be written as"):
        labelled("a\n1\n", name)

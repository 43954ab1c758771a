"""A small file in each format."""

import gzip
import io
import json
import lzma

import numpy as np
import openpyxl
import polars as pl
from scipy import sparse

from tests.files.plain import baskets, by_column, lines, people

DENSE_ARFF = """% a comment
@RELATION weather
@attribute 'the sky' {sunny, 'very, wet'}
@attribute heat numeric
@attribute grade {1,2}
@attribute note string
@data
sunny, 20.5, 1, 'it\\'s fine'
% another
'very, wet',?,2,"no"
"""
SPARSE_ARFF = """@relation tags
@attribute a {0,1}
@attribute b numeric
@attribute c {0,1}
@attribute class {red,blue}
@data
{0 1,1 3}
{}
{1 0, 2 1, 3 blue}
"""
LIBSVM_TABLE = "+1 1:0.5 3:-1 \n-1 2:2e-1 # a comment\n"
LIBSVM_COUNTS = "1 1:1 7:2\n2 3:1 5:0\n\n1\n"


def written(write, *args, **options):
    buffer = io.BytesIO()
    write(buffer, *args, **options)
    return buffer.getvalue()


def workbook(active=0, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.active = active
    return written(book.save)


def every_format():
    """The content and the options of each, by file name."""
    table = people(12)
    frame = pl.DataFrame(by_column(table))
    records = [{"n": n, "more": {"a": n / 2}, "tags": row} for n, row in enumerate(baskets(6))]
    long = [["order", "item"], *([n, item] for n, row in enumerate(baskets(6)) for item in row)]
    dated = 'a;b;c\n"x;y";1.234,5;13/02/2024\n"z ""q""";0,5;01/03/2024 10:00\nw;7%;\n'
    survey = "Id,Pets,,Mark\n,Cat,Dog,Response\n1,Cat,,2\n2,,Dog,-99\n3,Cat,,3\nTotal,,,-94\n"
    orders = "who,day,item,amount\na,2024-01-05,tea,5\nb,2024-01-09,jam,-2\na,2024-03-01,oil,1\n"
    texts = {
        "table.csv": (lines(table), {}),
        "dated.csv": (dated, {}),
        "baskets.csv": (lines(baskets(12)), {}),
        "numbers.txt": (lines(baskets(12, goods=range(20)), " "), {}),
        "server.log": ("Opened block 1.\nClosed block 2: full\n", {}),
        "long.csv": (lines(long), {"id": "order", "item": "item"}),
        "lists.csv": ("n,tags\n1,a|b\n2,b\n3,\n", {"items": "tags"}),
        "records.jsonl": (lines([[json.dumps(record)] for record in records]), {}),
        "wrapped.json": (json.dumps({"n": 6, "rows": records}, indent=1), {}),
        "survey.csv": (survey, {}),
        "turned.csv": (",,s1,s2\n,,x,y\ng1,a,1.5,2\ng2,b,3,4 p\n", {"transpose": True}),
        "orders.csv": (orders, {"per": "who", "as_of": "2024-02-01"}),
        "dense.arff": (DENSE_ARFF, {}),
        "sparse.arff": (SPARSE_ARFF, {}),
        "table.svm": (LIBSVM_TABLE, {}),
        "counts.svm": (LIBSVM_COUNTS, {}),
    }
    binaries = {
        "table.csv.gz": gzip.compress(lines(table).encode(), mtime=0),
        "table.parquet": written(frame.write_parquet),
        "table.feather": written(frame.write_ipc),
        "table.csv.xz": lzma.compress(lines(table).encode()),
        "table.xlsx": workbook(data=table),
        "array.npy": written(np.save, np.arange(12.0).reshape(4, 3)),
        "matrix.npz": written(sparse.save_npz, sparse.csr_matrix(np.eye(5)), compressed=False),
    }
    return {name: (text.encode(), options) for name, (text, options) in texts.items()} | {
        name: (content, {}) for name, content in binaries.items()
    }

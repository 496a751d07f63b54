import pytest

from repass.data.ranking import best_texts, broken_counts
from repass.data.reading import write_listing
from repass.errors import RepassError

TABLES = {
    "plain": 'id,text,score\n1,"a, b",-1.5\n1,c,-1200.25\n2,,-3\n',
    "tabs": "id\ttext\tscore\n1\ta, b\t-1.5\n1\tc\t-1200.25\n2\t\t-3",
    "decimal commas": "id;text;score\n1;a, b;−1,5\n1;c;-1200,25\n2;;-3\n",
    "title and case": 'Run 7, dev\n\n"Utt ID" | Hypothesis | SCORE\n'
    "1 | a, b | -1.5\n1 | c | -1200.25\n2 | | -3\n",
    "shuffled": 'rank,score,hyp,id\n1,-3,,2\n2,-1200.25,c,1\n1,-1.5,"a, b",1\n',
    "pandas": ',id,text,score,\n0,1,"a, b",-1.5,\n,,,,\n1,1,c,-1200.25,\n2,2,,-3,\n\n',
    "joined": 'sep=,\nid,text,cost\n1,"a, b",1.5\n1,c,1200.25\nid,text,cost\n2,,3\n',
}


@pytest.mark.parametrize("how", TABLES)
def test_the_same_however_saved(read, columns, how):
    listing = read(TABLES[how])
    assert (listing.nbest.ids, listing.nbest.texts) == (("1", "2"), ("a, b", "c", ""))
    assert columns(listing) == {"score": [-1.5, -1200.25, -3]}


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["-1,200.25", "-3"], "", [-1200.25, -3]),
        (["-1.200,25", "-3"], "", [-1200.25, -3]),
        (["-1\xa0200,25", "1,5E-1"], "", [-1200.25, 0.15]),
        (["-1,200", "-0,125"], "", [-1.2, -0.125]),
        (["-1.200", "-3"], "", [-1.2, -3]),
        (["-1,200", "-3"], ",decimal=point", [-1200, -3]),
        (["-1.200", "-1,500"], ",decimal=comma", [-1200, -1.5]),
    ],
)
def test_the_decimal_mark_is_the_one_that_fits_every_cell(read, columns, cells, options, values):
    table = "id;text;lm\n" + "".join(f"1;a;{cell}\n" for cell in cells)
    assert columns(read(table, f"csv{options}")) == {"lm": values}


def test_columns_by_heading_or_number(read, columns):
    with pytest.raises(RepassError, match=r"looks like a table.*csv,id=utt"):
        read("clip,said,nats\nx,a,-1.5\nx,b,-2.5\n")
    named = read("clip,said,nats\nx,a,-1.5\nx,b,-2.5\n", "csv,id=clip,text=said,score=nats")
    numbered = read("x\ta\t1.5\nx\tb\t2.5\n", "tsv,id=1,text=2,score=3,scores=cost")
    assert columns(named) == {"score": [-1.5, -2.5]} == columns(numbered)
    assert named.nbest.ids == numbered.nbest.ids == ("x",)


def test_systems_references_and_what_is_no_feature(read):
    listing = read("id,system,text,lm,WER,start,ref\nu,A,a,-1,0.5,3.5,r\nu,B,b,,0,3.5,\n")
    assert (list(listing.nbest.features), broken_counts(listing.nbest)) == (["lm"], {"lm": 1})
    assert listing.nbest.details == ({"system": "A", "WER": 0.5}, {"system": "B", "WER": 0})
    assert (list(listing.references[0]), listing.notes[-2][-5:]) == (["r"], "start")


def test_without_ids_the_ranks_part_the_segments(read):
    assert best_texts(read("rank,text\n1,a\n2,b\n1,c\n").nbest) == ["a", "c"]


def test_a_table_as_references(read):
    for table in ("id,text\nu2,y\nu1,x\n", "ID;Reference\nu2;y\nu1;x\n"):
        assert list(read("u1 a\nu2 b\n", refs=[table]).references) == [("x",), ("y",)]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (['"Hi', 'there"', "c"], None),
        (['"Hi."', "b", "c"], None),
        (['"Hi" he said', '"a, b"', "c"], None),
        (['"""Hi"" he said"', '"a, b"', "c"], ['"Hi" he said', "a, b", "c"]),
    ],
)
def test_quotes_between_tabs_are_text_unless_a_spreadsheet_wrote_them(read, cells, texts):
    table = "id\ttext\n" + "".join(f"u{n}\t{cell}\n" for n, cell in enumerate(cells))
    assert list(read(table).nbest.texts) == (texts or cells)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('id,text,score\nu,a,"-1,234"\n', "list:2: .*decimal=comma or decimal=point"),
        ('id\ttext\nu\t"a, b"\nv\tc\n', "quotes=false"),
        ("id,text,score\nu,a, b,-1\n", "list:2: 4 cells under 3.*not quoted"),
        ("id,text,score\nu,a,-1\nu,b", "list:3: 2 cells under 3.*cut off"),
        ('id,text,score\nu,"a,-1\nu,b,-2\n', "list:2: a quoted cell"),
        ("id,text,score\nu,a,-1\n,b,-2\n", "list:3: the id is empty"),
        ("id,text,lm\nu,a,-1\nu,b,-2\nu,c,#REF!\n", "list:4: under 'lm', '#REF!' is not a number"),
        ("id,hyp,prediction\nu,a,b\n", "could both be the text.*text=HEADING"),
        ("id,text,ref\nu,a,x\nu,b,y\n", "list:3: 'ref' differs"),
        ("id,rank,text\nu,1,a\nu,1,b\n", "ranks of 'u'"),
        ("text,score\na,-1\nb,-2\n", "csv,id=HEADING"),
        ("text,score,ref\na,-1,v\nb,-2,v\nc,-1,w\nd,-1,x\ne,-1,y\n", "csv,id=HEADING"),
        ("id;text;lm\nu;a;1.500\nu;b;1,200\n", "list:3: .*decimal=comma or decimal=point"),
        ("id;text;lm\nu;a;0.5\nu;b;0,25\n", "list:3: .*'0,25' is not a number"),
        ("id,text,score\nu,a,-1\nTotal,,-1\n", "list:3: .*footer"),
        ("id,text\n", "no hypotheses"),
    ],
)
def test_what_is_unclear_is_refused_with_the_remedy(read, table, message):
    with pytest.raises(RepassError, match=message):
        read(table)


def test_text_stays_text_in_a_spreadsheet(read, tmp_path):
    risky = ["=1+1", "+a", "- b", "@c", "007", "1/2", "1e5", "March 3", "TRUE", "'=x"]
    listing = read("".join(f"{text}\n" for text in [*risky, "'tis", "a 1"]), "text")
    write_listing(listing, tmp_path / "out", "tsv")
    cells = [line.split("\t")[1] for line in (tmp_path / "out").read_text().splitlines()[1:]]
    assert cells == [*(f"'{text}" for text in risky), "'tis", "a 1"]
    assert read((tmp_path / "out").read_text()).nbest.texts == listing.nbest.texts

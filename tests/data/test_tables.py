"""Tables as people save them: the same result as the clean file, or a message with the place and the fix."""

import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.data import files, read_data
from verify.errors import InputError, Unsettled

ROWS = [[1250.5, 12, 250000], [980.25, -3, 199500.5], [1710.75, 25, 301000], [2200, 8, 455000], [640.5, 40, 99000]]
HEADER = "area,age,price\n"
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = HEADER + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(ROWS, columns=["area", "age", "price"])
ALIGNED = "Data: " + CLEAN.replace(",", "  ")
DAYS = [f"2024-05-0{day}" for day in range(1, 6)]
TOTALS = "6782,82,1304500.5\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(tmp_path / "table", **options)

    return read


def rows_of(dataset):
    return np.column_stack([dataset.X, dataset.y]).tolist()


def spelled(spell, separator):
    return HEADER.replace(",", separator) + "".join(separator.join(map(spell, row)) + "\n" for row in ROWS)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("houses.csv", text)
    return file.getvalue()


SAME = {
    "decimal commas": GERMAN,
    "tabs with decimal commas": GERMAN.replace(";", "\t"),
    "spaces with decimal commas": GERMAN.replace(";", "  "),
    "padding tabs": "area\t\tage\tprice\n" + BODY.replace("2200,", "2200\t\t").replace(",", "\t"),
    "quoted decimal commas": spelled(lambda v: f'"{v}"'.replace(".", ","), ","),
    "thousands commas": spelled(lambda v: f'"{v:,}"', ","),
    "thousands points": spelled(lambda v: f"{v:,}".translate(str.maketrans(",.", ".,")), ";"),
    "thousands spaces": spelled(lambda v: f"{v:,}".translate(str.maketrans(",.", "\xa0,")), ";").encode("cp1252"),
    "thousands apostrophes": spelled(lambda v: f"{v:,}".replace(",", "'"), ";"),
    "currency": spelled(lambda v: f"${v}", ","),
    "units": spelled(lambda v: f"{v} m2", ","),
    "true minus": CLEAN.replace("-", "−"),
    "Fortran": spelled(lambda v: f"{v:.8E}".replace("E", "D"), " "),
    **{name: GERMAN.encode(name) for name in ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig"]},
    "big-endian": ("\ufeff" + GERMAN).encode("utf-16-be"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "old line ends": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Sales in 2024\n\n" + CLEAN,
    "title with commas": "Sales, by house\n" + CLEAN,
    "padded title": "Sales;;\n;;\n" + GERMAN + ";;\n",
    "details": "Exported:,2024-05-01\nRows,5\nYear,2024\n\n" + CLEAN,
    "details without a gap": "Rows,5\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "comments": "# made by hand, 2024\n" + HEADER + "#1,2,3\n" + BODY,
    "commented header": "# Houses\n# area age price\n" + BODY.replace(",", " "),
    "group names": "house,house,sale\n" + CLEAN,
    "units row": HEADER + "m2,years,EUR\n" + BODY,
    "units row with a gap": HEADER + "[m2],,[EUR]\n" + BODY,
    "footer": CLEAN + "\nSource: land registry, 2024\n(5 rows)\n",
    "aligned title and footer": "Houses sold in 2024\n\n" + CLEAN.replace(",", "   ") + "Source: the land registry\n",
    "labelled totals": CLEAN + "Total,82,1304500.5\nAverage,16.4,260900.1\n",
    "German totals": GERMAN + "Summe;;1304500,5\n",
    "header again": CLEAN.replace("2200", HEADER + "2200"),
    "index": FRAME.to_csv(),
    "index saved twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "ID column": FRAME.set_axis([907, 12, 55, 3, 81]).to_csv(index_label="HouseID"),
    "IDs last": FRAME.assign(house_id=["A7", "B1", "B2", "C9", "D4"]).to_csv(index=False),
    "names of rows": FRAME.set_axis(list("abcde")).to_csv(index_label="name"),
    "rows that start with #": FRAME.set_axis(["#f00", "red", "#0f0", "tan", "#a"]).to_csv(index_label="colour"),
    "all rows start with #": FRAME.set_axis([f"#{c}" for c in "abcde"]).to_csv(index_label="colour"),
    "a line break in a name": FRAME.set_axis(["a\nb", *"cdef"]).to_csv(index_label="name"),
    "counter": FRAME.set_axis(range(1, 6)).to_csv(index_label="Sr. No."),
    "zip": zipped(CLEAN),
    "currency codes": spelled(lambda v: f"USD {v}", ","),
    "preamble with numbers": "Model: y = B1 x\n" + "Source 1 of 2 squares 3 and 4 means\n" * 9 + ALIGNED,
    "preamble with a table": "Estimates\nB0  1.5  0.2\nSum of the squares below\nTotal 4 9.5\n\n"
    + ALIGNED.replace(":", ": "),
    "printed frame": FRAME.to_string(),
    "R": '"area" "age" "price"\n' + "".join(f'"{i}" {a} {b} {c}\n' for i, (a, b, c) in enumerate(ROWS, 1)),
    "Markdown": "| area | age | price |\n|---|--:|---|\n" + "".join(f"| {a} | {b} | {c} |\n" for a, b, c in ROWS),
    "xlsx": workbook(Notes=[["Made in", 2024]], Data=[["Sales"], [], *([None, *r] for r in [list(FRAME), *ROWS])]),
    "xlsx with totals": workbook(Data=[list(FRAME), *ROWS, ["Total", "=SUM(B2:B6)", "=SUM(C2:C6)"]]),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_the_clean_file(read, name):
    dataset = read(SAME[name])
    assert (rows_of(dataset), dataset.features, dataset.target) == (ROWS, ("area", "age"), "price")


@pytest.mark.parametrize("content", [BODY, "Houses\n\n" + BODY, GERMAN.split("\n", 1)[1], BODY.replace(",", " ")])
def test_no_header(read, content):
    assert rows_of(read(content)) == ROWS


@pytest.mark.parametrize(
    ("name", "remark"),
    [
        ("title", "line 1, above the table: 'Sales in 2024'"),
        ("units row", "line 2, between the header and the data"),
        ("labelled totals", "2 lines, a summary of other rows: 7-8"),
        ("footer", "2 lines, below the table: 8-9"),
        ("comments", "2 lines, commented out: 1, 3"),
        ("header again", "line 5, the header again"),
        ("index", "column 1"),
        ("units", "is in m2"),
        ("xlsx with totals", "row 7"),
    ],
)
def test_what_is_left_out_is_named(read, name, remark):
    assert remark in " ".join(read(SAME[name]).remarks)


SETTLED = {
    "bare totals": (CLEAN + TOTALS, "Line 7.*totals row.*--skip-lines 7", {"skip_lines": "7"}),
    "rounded totals": (CLEAN + "6782,82,1304500\n", "Line 7", {"skip_lines": [7]}),
    "totals first": (HEADER + TOTALS + BODY, "Line 2.*totals", {"skip_lines": "2"}),
    "one sum": (CLEAN + "2024,5,1304500.5\n", "Line 7", {"skip_lines": "7"}),
    "mean and sum": (CLEAN + "1356.4,16.4,1304500.5\n", "Line 7", {"skip_lines": "7"}),
    "index with no header": (FRAME.to_csv(header=False), "0, 1, 2.*--ignore 1.*--keep 1", {"ignore": "1"}),
    "index of joined frames": (FRAME.set_axis([0, 1, 2, 0, 1]).to_csv(), "--ignore 1", {"ignore": "1"}),
    "shuffled index": (FRAME.set_axis([3, 0, 4, 1, 2]).reset_index().to_csv(), r"2 \(index\)", {"ignore": "2"}),
    "R's row names read back": (FRAME.set_axis(range(1, 6)).to_csv(index_label="X"), "--ignore 1", {"ignore": "X"}),
    "repeated ID": (FRAME.set_axis([71, 12, 55, 12, 9]).to_csv(index_label="id"), "--ignore 1", {"ignore": "id"}),
    "numbered things": (FRAME.to_csv(index_label="SaleNumber"), "--ignore 1", {"ignore": "1"}),
    "filtered frame": (FRAME.set_axis([2, 3, 7, 8, 9]).to_string(), "one cell short.*--header", {"header": True}),
    "R with tabs": (FRAME.set_axis(list("abcde")).to_csv(sep="\t", index_label=False), "--header", {"header": True}),
    "dates and times": (FRAME.assign(a=DAYS, b="9:30")[["a", "b", *FRAME]].to_csv(), "--ignore 2", {"ignore": "2,3"}),
    "bare means": (CLEAN + "1356.4,16.4,260900.1\n", "Line 7.*the mean.*--skip-lines 7", {"skip_lines": "7"}),
    "means and more": (CLEAN + "\n1356,16.4,260900\n640.5,-3,99000\n", "--skip-lines 8-9", {"skip_lines": "8,9"}),
    "deviations": (CLEAN + ",".join(f"{s:.2f}" for s in FRAME.std()), "Line 7.*spread", {"skip_lines": "7"}),
    "comment column": (
        CLEAN.replace("price", "price,comment").replace("301000", "301000,odd"),
        "--ignore 4",
        {"ignore": "comment"},
    ),
    "subtotal": (CLEAN.replace("2200", "3941.5,34,750500.5\n2200") + TOTALS, "--skip-lines 5,8", {"skip_lines": "5,8"}),
    "missing": (CLEAN + "1,,3\n", r"Line 7, column 2 \(age\).*--drop-missing", {"drop_missing": True}),
    "missing first": ("NA,2,3\n" + BODY, "Line 1, column 1.*missing", {"drop_missing": True}),
    "all missing first": (HEADER + "NA,NA,NA\n" + BODY, "Line 2, column 1", {"drop_missing": True}),
    "cut short": (CLEAN + "17", "Line 7, column 2", {"drop_missing": True}),
    "word": (CLEAN + "1,old,3\n", r"Line 7, column 2 \(age\): 'old'", {"skip_lines": "7"}),
    "word in the target": (CLEAN + "1,2,sold\n", r"Line 7, column 3 \(price\): 'sold'", {"skip_lines": "7"}),
    "word first": ("big,2,3\n" + BODY, "Line 1, column 1.*'big'", {"skip_lines": "1"}),
    "unit first": ("1 m,2 y,3 $\n" + BODY, "Line 1, column 1", {"skip_lines": "1"}),
    "long first": ("a,2,3,4\n" + BODY, "Line 1", {"skip_lines": "1"}),
    "one unit": (CLEAN + "1,2k,3\n", "Line 7, column 2.*'2k'", {"skip_lines": "7"}),
    "overflow": (CLEAN + "1e999,2,3\n", "Line 7.*finite", {"skip_lines": "7"}),
    "long row": (CLEAN + "1,250.5,2,3\n", "Line 7.*4 cells", {"skip_lines": "7"}),
    "short aligned row": (CLEAN.replace(",", " ") + "1 2\n", "Line 7.*2 cells", {"skip_lines": "7"}),
    "two marks": (GERMAN + "1.5;2;3\n", "Line 7.*'1.5'.*decimal mark", {"skip_lines": "7"}),
    "numbered names": ("0,1,2\n" + BODY.replace("2200", "2200.0"), "Line 1.*--header", {"header": True}),
    "years as names": ("area,2023,2024\n" + BODY, "Line 1.*--header", {"header": True}),
    "below a limit": (HEADER + "<0.1,<5,<2\n" + BODY, "Line 2, column 1.*'<0.1'", {"skip_lines": "2"}),
    "open quotation": (HEADER + '"1,2,3\n' + BODY, "Line 2 opens a quotation", {"skip_lines": "2"}),
    "totals among names": (
        FRAME.set_axis(list("abcde")).to_csv(index_label="name") + "Total," + TOTALS,
        "Line 7, 'Total",
        {"ignore": ["name"], "skip_lines": "7"},
    ),
    "two sheets": (workbook(A=[[1, 2], [3, 4]], B=ROWS), "'A', 'B'.*--sheet", {"sheet": "b"}),
    "formula with no value": (workbook(A=[*ROWS, ["=1", "=2", "=3"]]), "Row 6.*'=1'.*no saved", {"skip_lines": "6"}),
}


@pytest.mark.parametrize("name", SETTLED)
def test_a_doubt_is_named_and_an_option_settles_it(read, name):
    content, message, options = SETTLED[name]
    with pytest.raises(Unsettled, match=message) as refusal:
        read(content)
    assert rows_of(read(content, **options)) == ROWS
    assert len(read(content, **refusal.value.options).y) == (2 if name == "two sheets" else len(ROWS))


def test_all_doubts_come_in_one_message(read):
    content = "day,1990,2000,2010\n" + "".join(f"{day},{row}\n" for day, row in zip(DAYS, BODY.split(), strict=True))
    content += "2024-05-06,1,,3\n2024-05-07,1,old,3\n2024-05-08,1,2,3,4\n"
    with pytest.raises(Unsettled) as refusal:
        read(content)
    assert len(refusal.value.doubts) == 5
    assert str(refusal.value).endswith("--ignore 1 --header --skip-lines 9,8 --drop-missing")
    assert rows_of(read(content, **refusal.value.options)) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        "country,1990,2000,2010\nChad,61,83,119\nPeru,221,267,292\nFiji,8,8,9\nIraq,177,246,313\n",
        "1990,1995,2005\n2110,1983,1719\n1221,2267,2292\n1800,1800,2900\n2177,1246,1313\n",
        "400,410,420,class\n0.15,0.31,0.2,a\n0.2,0.12,0.4,a\n0.3,0.9,0.65,b\n0.4,0.2,0.9,b\n",
        "1650.2,1603.7,1511.9\n0.15,0.31,0.2\n0.2,0.12,0.4\n0.3,0.9,0.65\n0.4,0.2,0.9\n",
        "0.1,1,10,kind\n3.5,2,9,a\n0.2,12,4,a\n3,0.9,65,b\n0.04,2,9,b\n",
        "7157,672,4609\n3.5,2.1,9\n0.2,1.2,4.4\n3,0.9,6.5\n0.4,2,9.1\n",
        "0,1\n0.5,2.1\n0.2,1.2\n3.3,0.9\n-0.4,2.5\n",
    ],
)
def test_a_header_of_numbers_is_asked_about(read, content):
    with pytest.raises(InputError, match=r"Line 1.*names or data"):
        read(content)
    assert (len(read(content, header=True).y), len(read(content, header=False, model=None).y)) == (4, 5)


def test_categories_become_columns_of_0_and_1(read):
    content = "fuel,gears,y\ngas,4,1\ndiesel,5.0,2\ngas,5,4\nNone,4,8\ngas,4,3\ndiesel,4,6\n"
    dataset = read(content)
    assert (dataset.features, dataset.X[:2].tolist()) == (("fuel=diesel", "fuel=gas", "gears"), [[0, 1, 4], [1, 0, 5]])
    assert "categories None, diesel, gas" in dataset.remarks[0]
    assert read(content, categories="gears").features[2:] == ("gears=5",)
    assert read(content, baseline=False).X[:, :3].sum(axis=1).tolist() == [1] * 6


@pytest.mark.parametrize("cells", ["1 2 1 2 1 2 1 two", "2 4 more 2 4 more 2 4", "5kg 9g 5kg 9g 5kg 9g 5kg 9g"])
def test_numbers_with_words_among_them_are_not_taken_for_categories(read, cells):
    with pytest.raises(InputError, match=r"column 1 \(x\).*not a"):
        read("x,y\n" + "".join(f"{cell},{k * k}\n" for k, cell in enumerate(cells.split())))


@pytest.mark.parametrize("header", ["", "cap,smell,kind\n"])
def test_a_table_without_numbers(read, header):
    dataset = read(header + "flat,foul,p\nbell,none,e\nflat,none,e\nbell,foul,p\n")
    assert (dataset.X.tolist(), dataset.y.tolist()) == ([[1, 0], [0, 1], [1, 1], [0, 0]], list("peep"))


def test_aligned_numbers_before_a_tab_and_a_quoted_name(read):
    content = "".join(f'{a}   {b}  {c}\t"the house"\n' for a, b, c in ROWS)
    assert rows_of(read(content, ignore=4)) == ROWS


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"quoting": 1}])
def test_a_table_of_many_blocks_keeps_every_digit_and_its_line_numbers(read, monkeypatch, style):
    monkeypatch.setattr(files, "_BLOCK", 5000)
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(4000, 3)), columns=list("abc"))
    frame.iloc[2500, 1] = np.nan
    text = pd.concat([frame, frame.sum().to_frame().T]).to_csv(index=False, na_rep="NA", **style)
    with pytest.raises(Unsettled, match=r"(?s)Line 2502, column 2.*Line 4002.*sums") as refusal:
        read(text)
    assert rows_of(read(text, **refusal.value.options)) == frame.dropna().to_numpy().tolist()


def test_a_quoted_cell_may_cross_a_block(read, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 100)
    assert read("x,note,y\n" + "".join(f'{k},"a\nb",{k % 7}\n' for k in range(90)), ignore="note").X.size == 90


def edited(content, old, new):
    source, file = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(old, new, source.read(name)))
    return file.getvalue()


def test_a_formula_that_gave_nothing_is_a_missing_value(read):
    content = edited(workbook(A=[*ROWS, [1, '=IF(1,"",1)', 3]]), b'<c r="B6">', b'<c r="B6" t="str">')
    with pytest.raises(InputError, match=r"Row 6, column 2.*missing value.*--drop-missing"):
        read(content)
    assert rows_of(read(content, drop_missing=True)) == ROWS


def test_a_strict_workbook(read):
    usual = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    assert rows_of(read(edited(workbook(A=ROWS), usual, rb"purl.oclc.org/ooxml/\1/"))) == ROWS


def test_sparse_first_rows_are_not_taken_for_a_title(read):
    content = "day,a,b,c\nMon,1,2,\nTue,,,\nWed,1,2,3\nThu,4,5,7\nFri,5,5,5\n"
    with pytest.raises(InputError, match=r"Line 2, column 4 \(c\)"):
        read(content, ignore="day")


def test_an_id_is_kept_when_asked_or_needed_and_other_columns_always(read):
    assert read(SAME["ID column"], keep="houseid").features == ("HouseID", "area", "age")
    assert read(SAME["ID column"], target="HouseID").y[0] == 907
    assert read("id,y\n1,5\n2,4\n").features == ("id",)
    assert read("acid,NO,index,group id,y\n1,4,1.5,1,5\n2,9,2.5,1,4\n").X.shape == (2, 4)


def test_a_feature_that_counts_is_never_dropped(read):
    with pytest.raises(InputError, match="--keep 1"):
        read(FRAME.to_csv(index_label="Week no."))
    assert read(FRAME.to_csv(header=False), keep="1").X.shape == (5, 3)
    assert read(FRAME.to_csv(index_label="day")).X.shape == (5, 3)
    assert read(FRAME.set_axis(["Y", "Z", "T"], axis=1).to_csv(index_label="X")).X.shape == (5, 3)
    assert read(FRAME["price"].to_csv(header=False)).X.shape == (5, 1)


def test_an_empty_column_with_no_header_is_named(read):
    assert "Left out 1 empty column" in read(BODY.replace("\n", ",\n")).remarks[0]
    assert "Left out 2 empty columns" in read(BODY.replace(",", ",,")).remarks[0]
    assert not read(BODY).remarks


@pytest.mark.parametrize("name", ["año", "Größe", "T °C", "µm", "m²", "£", "€", "durée"])
def test_one_name_in_windows_1252(read, name):
    dataset = read(CLEAN.replace("price", name).encode("cp1252"))
    assert (rows_of(dataset), dataset.target) == (ROWS, name)


@pytest.mark.parametrize(("name", "encoding"), [("Ťažba", "cp1250"), ("цена", "cp1251"), ("ポイント", "cp932")])
def test_another_code_page_keeps_its_numbers(read, name, encoding):
    content = GERMAN.replace("area", name).encode(encoding)
    assert rows_of(read(content)) == ROWS
    assert "--encoding" in read(content).remarks[0]
    assert read(content, encoding=encoding).features[0] == name


def test_a_likelier_target_is_pointed_out(read):
    assert "To predict 'y', give --target 1" in read("y,x\n1,5\n2,4\n").remarks[0]
    assert not read("y,x\n1,5\n2,4\n", target="x").remarks
    assert not read("x,y,z\n1,5,2\n2,4,7\n").remarks


def test_decimal_commas_beside_spaced_thousands(read):
    content = "3,61;227,5\n6,35;690,8\n1,5;1\xa0200,5\n2,25;1\xa0020,5\n9,5;1\xa0404,2\n"
    assert rows_of(read(content))[1:3] == [[6.35, 690.8], [1.5, 1200.5]]


def test_aligned_names_with_units(read):
    assert read("x (m) t [s]\n1 2\n3 5\n").target == "t [s]"


def test_total_may_be_a_class(read):
    assert read("1,Total\n5,Partial\n2,Total\n7,Partial\n4,Total\n").y.tolist().count("Total") == 3


def test_small_totals_above_their_means(read):
    with pytest.raises(InputError, match=r"Line 4.*sums"):
        read("1,2\n2,3\n3,7\n6,12\n2,4\n")


def test_a_row_that_only_looks_like_totals_can_be_kept(read):
    assert len(read(CLEAN + TOTALS, keep_lines="7").y) == 6


@pytest.mark.parametrize(
    "rows",
    [
        [[1, 2], [2, 4], [3, 6]],
        [[0, 0], [1, 2], [2, 4], [3, 6]],
        [[0, 1], [1, 3], [2, 5], [3, 7]],
        [[2**k, 3 * 2**k] for k in range(14)],
        [[x, 2 * x] for x in range(-4, 5)],
        [[1, 2, 3], [2, 1, 5], [4, 4, 1], [5, 0, 2]],
        [[1, 2]],
        [[-1, -1, 2], [1, -1, 4], [-1, 1, 6], [1, 1, 8], [0, 0, 5]],
        [[10, 21], [50, 101], [20, 41], [40, 81], [30, 61]],
        [[x, 2 * x] for x in (1, 2, 3, 6, 7, 9)],
        [[x, 2 * x] for x in (1, 2, 3, 6, 7)],
        [[1, 3], [2, 4], [3, 8], [4, 9], [10, 23]],
    ],
)
def test_simple_data_is_not_taken_for_totals_or_names(read, rows):
    assert rows_of(read("".join(",".join(map(str, row)) + "\n" for row in rows))) == rows


@pytest.mark.parametrize(("content", "comma"), [("x;y\n1;1.234\n2;980\n", 1234), ('x,y\n1,"1,234"\n2,7\n', 1.234)])
def test_thousands_or_decimals_is_asked(read, content, comma):
    with pytest.raises(InputError, match=r"Line 2, column 2.*1.234.*--decimal"):
        read(content)
    assert read(content, decimal=",").y[0] == comma


@pytest.mark.parametrize("separator", ",\t ")
def test_three_decimals_from_a_program(read, separator):
    assert read("1,1.234\n2,5.000\n".replace(",", separator)).y.tolist() == [1.234, 5]


def test_a_stored_number_keeps_its_point_beside_text_with_a_comma(read):
    assert rows_of(read(workbook(A=[["1,5", 1.234], [2.125, "3,5"], [4, 5]]))) == [[1.5, 1.234], [2.125, 3.5], [4, 5]]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_labels_and_names_in_any_encoding(read, encoding):
    dataset = read("Art;Größe;naß\nweiß;1,5;TRUE\nNone;2;false\nweiß;3;True\n".encode(encoding), target="art")
    assert (dataset.y.tolist(), dataset.features) == (["weiß", "None", "weiß"], ("Größe", "naß"))
    assert dataset.X.tolist() == [[1.5, 1], [2, 0], [3, 1]]
    with pytest.raises(InputError, match=r"table: Line 2, column 1 \(Art\): 'weiß' is not a number"):
        dataset.numeric_target()


def test_aligned_names_and_labels_may_hold_spaces(read):
    dataset = read("sepal length  width  kind\n5.1           3.5    Iris setosa\n7.0           3.2    Iris nova\n")
    assert (dataset.features, dataset.y[1]) == (("sepal length", "width"), "Iris nova")


@pytest.mark.parametrize("target", ["age", "AGE", "2", 2, -2])
def test_the_target_by_name_or_number(read, target):
    dataset = read(CLEAN, target=target)
    assert (dataset.features, dataset.y[0]) == (("area", "price"), 12)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no row of data"),
        ("1\n2\n", {}, "a feature and a target"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", {}, "Line 1.*2 names for 4 columns"),
        ('x,y,note\n1,2,"a\n3,4,b\n5,6,c"\n7,8,d\n', {"ignore": "note"}, "Line 2 opens a quotation"),
        (CLEAN, {"target": "cost"}, "no column 'cost'.*'area', 'age', 'price'"),
        ("x,x\n1,2\n", {"target": "x"}, "all named"),
        (CLEAN, {"sheet": "A"}, "--sheet does not apply"),
        (CLEAN, {"skip_lines": "x"}, "not a line number"),
        (CLEAN, {"encoding": "nonsense"}, "--encoding"),
        ("ポ|y\n1|2\n3|5\n".encode("cp932"), {}, "was read as .*--encoding"),
        (CLEAN, {"delimiter": "::"}, "one character"),
        (SAME["xlsx"][:900], {}, "damaged"),
        (SAME["gzip"][:30], {}, "Cannot read"),
        (bytes(range(256)), {}, "not a text table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


PIECES = [*'\n\n\n,,;\t "#.-|', "1", "23", "4.5", "1,234", "x", "Total", "NA", "1:2", "1e400", "sep=", "%"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.integers(0, len(CLEAN)))
def test_a_damaged_table_loses_no_line_in_silence(tmp_path_factory, pieces, place):
    path, text = tmp_path_factory.getbasetemp() / "damaged", CLEAN[:place] + "".join(pieces) + CLEAN[place:]
    path.write_text(text)
    try:
        dataset = read_data(path)
    except InputError:
        return
    left_out = sum(int(count or 1) for count in re.findall(r"Left out (?:line|(\d+) lines)", " ".join(dataset.remarks)))
    assert len(dataset.y) + left_out >= len(ROWS)

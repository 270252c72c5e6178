"""`--predict` and `FitReport.model`, against scikit-learn on the same rows."""

import json
import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from verify.cli import main
from verify.errors import InputError
from verify.fit import fit_file

RNG = np.random.default_rng(0)
ALL = pd.DataFrame({"id": range(46), "area": RNG.normal(80, 20, 46), "zone": np.resize(["b", "a", "c"], 46)})
ALL["price"] = ALL.area * 3 + 40 * (ALL.zone == "a") + RNG.normal(size=46)
OLD, NEW, FEATURES = ALL[:40], ALL[40:], ["area", "zone"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    OLD.to_csv("old.csv", index=False)
    NEW.to_csv("new.csv", index=False)


def peer(*steps, y=OLD.price):
    columns = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    return make_pipeline(columns, *steps).fit(OLD[FEATURES], y).predict(NEW[FEATURES])


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, [linear_model.LinearRegression()]),
        ({"intercept": False}, [linear_model.LinearRegression(fit_intercept=False)]),
        ({"model": "ridge", "scale": True}, [StandardScaler(), linear_model.Ridge()]),
        ({"model": "svr", "gamma": 0.1, "C": 50}, [svm.SVR(gamma=0.1, C=50, tol=1e-9)]),
    ],
)
def test_a_file_a_frame_and_a_list_give_the_same_predictions(options, steps):
    report = pickle.loads(pickle.dumps(fit_file("old.csv", predict="new.csv", **options)))
    rows, refitted = NEW[FEATURES].to_numpy().tolist(), clone(report.model).fit(OLD, OLD.price)
    for found in (report.predictions, report.model.predict(NEW), report.model.predict(rows), refitted.predict(NEW)):
        assert_allclose(found, peer(*steps), atol=1e-3)


@pytest.mark.parametrize("labels", [["low", "mid", "high"], [10, 2, 0.5]])
def test_a_classifier_predicts_the_labels_of_the_file(labels):
    codes = np.digitize(OLD.price, [230, 280])
    OLD.assign(price=np.array(labels)[codes]).to_csv("old.csv", index=False)
    report = fit_file("old.csv", model="svc", kernel="linear", predict="new.csv")
    expected = [labels[code] for code in peer(svm.SVC(kernel="linear"), y=codes)]
    assert report.predictions == report.model.predict(NEW).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        NEW[["zone", "area"]].to_csv(sep=";", decimal=","),
        NEW.assign(price=None).to_csv(index=False),
        NEW[FEATURES].to_csv(index=False, header=False),
        NEW.drop(columns="price").to_csv(index=False, header=False),
        NEW.to_csv(index=False, header=False),
        NEW[FEATURES][:1].to_csv(index=False),
        NEW[FEATURES][:1].to_csv(index=False, header=False),
    ],
    ids=range(7),
)
def test_layouts_of_the_new_rows(text):
    Path("new.csv").write_text(text)
    expected = peer(linear_model.LinearRegression())[: 6 if text.count("\n") > 2 else 1]
    assert_allclose(fit_file("old.csv", predict="new.csv").predictions, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("x\n5\n", [11]), ("5\n6\n7\n-1\n", [11, 13, 15, -1]), ("x\n5\nNA\n6\n", [11, None, 13]), ("x\n0,5\n1,5\n", None)],
)
def test_one_feature(text, expected):
    Path("old.csv").write_text("x,y\n0,1\n1,3\n4,9\n")
    Path("new.csv").write_text(text)
    if expected is None:
        with pytest.raises(InputError, match=r"new\.csv"):
            fit_file("old.csv", predict="new.csv")
    else:
        assert fit_file("old.csv", predict="new.csv").predictions == pytest.approx(expected)


def test_a_missing_number_in_the_first_or_last_row_is_no_title_or_footnote():
    Path("new.csv").write_text("zone,area\na,\nb,70\nb,70\na,\n")
    whole = pytest.approx(210, abs=1)
    assert fit_file("old.csv", predict="new.csv").predictions == [None, whole, whole, None]


def test_rows_with_a_missing_value_keep_their_places():
    Path("new.csv").write_text("area,zone\n,a\n70,b\n80,\n")
    report = fit_file("old.csv", predict="new.csv")
    assert report.predictions == [None, pytest.approx(210, abs=1), None]
    assert "line 2, 4" in report.remarks[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area,zone\n70,a\n70,d\n", "Line 3, column 2.*'d' is none of the categories a, b, c"),
        ("size,zone\n70,a\n", "no column 'area'"),
        ("area,zone\n70,a\n71,a\nbig,a\n", "Line 4, column 1.*'big'"),
        ("1,2,3,4,5\n", "5 columns, and the model takes 2"),
    ],
)
def test_refusals(text, message):
    Path("new.csv").write_text(text)
    with pytest.raises(InputError, match=f"new.csv: .*{message}"):
        fit_file("old.csv", predict="new.csv")


@pytest.mark.parametrize(
    ("X", "message"), [([[1, "d"]], "none of the categories"), ([[1]], "rows of 2"), (NEW[["id", "zone"]], "lacks")]
)
def test_the_model_refuses_other_features(X, message):
    with pytest.raises(ValueError, match=message):
        fit_file("old.csv").model.predict(X)


def test_arrays_and_libsvm():
    X, new = RNG.normal(size=(9, 3)), np.array([[0, 1.0, 0], [0, 2, 0]])
    np.savez("both.npz", X_train=X, y_train=X @ [1, 2, 3], X_test=new)
    np.save("new.npy", new)
    dump_svmlight_file(X, X @ [1, 2, 3], "old.svm")
    dump_svmlight_file(new, [0, 0], "new.svm")
    for old, rows in [("both.npz", "both.npz"), ("both.npz", "new.npy"), ("old.svm", "new.svm")]:
        assert_allclose(fit_file(old, predict=rows).predictions, [2, 4])


def test_the_command_line_that_a_refusal_proposes_works(capfd):
    frame = OLD.assign(price=np.where(OLD.price > 250, "dear", "cheap"), area=OLD.area.mask(OLD.id == 3))
    frame.to_csv("my flats.csv", index=False)
    assert main(["fit", "my flats.csv", "--predict", "new.csv", "--json"]) == 2
    command = shlex.split(capfd.readouterr().err.splitlines()[-1])
    assert main(command[1:]) == 0
    record = json.loads(capfd.readouterr().out)
    assert (record["model"], record["rows"], len(record["predictions"])) == ("svc", 39, 6)

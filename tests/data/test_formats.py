"""LIBSVM, NumPy and IDX files, and the limits."""

import bz2
import gzip
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from verify.data import dataset, files, read_data, text
from verify.errors import InputError

X, Y = np.array([[0.5, 0, 2], [0, 0, 0], [-1e-9, 3, 4]]), np.array([1.0, -1, 1])


def assert_reads(path, X=X, y=Y, **options):
    found = read_data(path, **options)
    assert_array_equal(found.X, X, strict=True)
    assert_array_equal(found.y, y, strict=True)
    return " ".join(found.remarks)


@pytest.mark.parametrize("options", [{}, {"zero_based": False, "comment": "a note", "query_id": [1, 1, 2]}])
def test_libsvm(tmp_path, options):
    dump_svmlight_file(X, Y, str(tmp_path / "plain"), **options)
    (tmp_path / "packed").write_bytes(bz2.compress((tmp_path / "plain").read_bytes()))
    assert_reads(tmp_path / "plain")
    assert_reads(tmp_path / "packed")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 1:x", "Line 3, '1 1:x'"),
        ("1 1:2 1:3", "Line 3 has an index that is repeated"),
        ("1,2 1:3", "Line 3, '1,2 1:3'"),
        ("1 2:nan", r"Line 3, column 2 \(x2\): 'nan'"),
        ("1 99999999999:1", "limit"),
        ("1 999999999:1", "limit"),
    ],
)
def test_faulty_libsvm(tmp_path, line, message):
    (tmp_path / "data").write_text(f"1 1:1\n-1 2:1\n{line}\n")
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / "data")
    assert "line 3" in assert_reads(tmp_path / "data", np.eye(2), Y[:2], skip_lines="3")


def test_numpy(tmp_path):
    path = tmp_path / "data.npz"
    for arrays in [{"X": X, "y": Y}, {"arr_0": X, "arr_1": Y[:, None]}, {"table": np.c_[X, Y]}]:
        np.savez(path, **arrays)
        assert_reads(path)
    np.savez(path, x_train=X[:, :, None], y_train=Y, x_test=X[:2], y_test=["a", "b"])
    assert "Not used: x_test, y_test" in assert_reads(path)
    assert_reads(path, X[:2], np.array(["a", "b"]), target="y_test")
    np.save(tmp_path / "table.npy", np.c_[Y, X, [1, np.nan, 1]])
    assert "row 2" in assert_reads(tmp_path / "table.npy", np.c_[X, Y][::2], Y[::2], target="1", drop_missing=True)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X, "y": np.array([{}, 1, 2], dtype=object)}, "Python objects"),
        ({"X": X, "y": Y[:2]}, r"shape \(2,\)"),
        ({"X": X + 1j, "y": Y}, "real numbers"),
        ({"X": X, "y": [1, np.inf, 2]}, r"Row 2, column 4 \(y\): 'inf'"),
        ({"a": X, "b": Y}, "The arrays are a, b"),
    ],
)
def test_faulty_numpy(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / "data.npz")


def test_arff(tmp_path):
    head = "% A note\n@RELATION t\n@attribute 'a size' real\n@attribute gears {3,4}\n@attribute y numeric\n@data\n"
    (tmp_path / "data").write_text(head + "1.5,4,2\n% Another\n2,3,5\n?,3,1\n7,?,1\n")
    with pytest.raises(InputError, match=r"Row 3, column 1 \(a size\).*missing"):
        read_data(tmp_path / "data")
    assert_reads(tmp_path / "data", np.array([[1.5, 1], [2, 0]]), np.array([2.0, 5]), drop_missing=True)
    (tmp_path / "data").write_text(head + "{0 1.5, 2 2}\n")
    with pytest.raises(InputError, match="ARFF"):
        read_data(tmp_path / "data")


def test_a_pickle_is_refused(tmp_path):
    (tmp_path / "data.npz").write_bytes(pickle.dumps((X, Y)))
    with pytest.raises(InputError, match="pickle"):
        read_data(tmp_path / "data.npz")


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype("u1").tobytes()


def test_idx(tmp_path):
    pixels, path = np.arange(244, 256).reshape(3, 2, 2), tmp_path / "train-images-idx3-ubyte.gz"
    path.write_bytes(gzip.compress(idx(pixels)))
    with pytest.raises(InputError, match="--labels"):
        read_data(path)
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(np.array([7, 0, 9]))))
    assert_reads(path, pixels.reshape(3, 4) * 1.0, np.array([7.0, 0, 9]))
    (tmp_path / "short").write_bytes(idx(np.array([7, 0, 9]))[:-1])
    with pytest.raises(InputError, match=r"short.*has 11 bytes, and this has 10"):
        read_data(path, labels=tmp_path / "short")


def test_limits(tmp_path, monkeypatch):
    (tmp_path / "data").write_bytes(gzip.compress(b"1,2\n" * 1000))
    monkeypatch.setattr(dataset, "MOST_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        read_data(tmp_path / "data")
    monkeypatch.setattr(text, "MOST_CELLS", 100)
    monkeypatch.setattr(text.Grid, "of", lambda *_: pytest.fail("The cells were split before they were counted."))
    with pytest.raises(InputError, match="1,000 rows of 2 columns"):
        read_data(tmp_path / "data")
    monkeypatch.setattr(files, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_data(tmp_path / "data")


@pytest.mark.parametrize(("name", "message"), [("absent", "No such file"), ("", "directory")])
def test_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / name)

"""SVC, SVR and SVCCV as scikit-learn estimators, with LIBSVM as the reference for every attribute."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from solvers import SVC, SVCCV, SVR

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(60, 8)), RNG.normal(size=(25, 8))
TARGET = X[:, 0] + X[:, 1] ** 2 + 0.3 * RNG.normal(size=60)
LABELS = {count: np.argsort(np.argsort(TARGET)) * count // 60 for count in (2, 4)}
WEIGHTS = RNG.integers(0, 4, 60)
KERNELS = [{"kernel": "linear"}, {"kernel": "rbf"}, {"kernel": "poly", "coef0": 1, "gamma": "auto"}]
ALL = [(SVC, LABELS[4]), (SVR, TARGET), (SVCCV, LABELS[4])]


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@parametrize_with_checks([SVC(), SVR(), SVC(kernel="linear"), SVC(kernel="precomputed"), SVCCV([1, 10], ["scale"], 2)])
def test_estimator_checks(estimator, check):
    check(estimator)


def assert_same_attributes(model, peer):
    for name in ("support_", "n_support_", "support_vectors_", "shape_fit_", "fit_status_", "n_features_in_"):
        assert_array_equal(getattr(model, name), getattr(peer, name), strict=True)
    for name in ("dual_coef_", "intercept_", *["coef_"] * (model.kernel == "linear")):
        assert_allclose(getattr(model, name), getattr(peer, name), atol=1e-3, strict=True)
    assert np.shape(model.n_iter_) == np.shape(peer.n_iter_)
    assert_allclose(values(model, NEW), values(peer, NEW), atol=1e-3, strict=True)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{"break_ties": True}, {"decision_function_shape": "ovo", "class_weight": {1: 3}}])
def test_classifier_agrees_with_libsvm(kernel, classes, options):
    model, peer = (kind(tol=1e-7, **kernel, **options).fit(X, LABELS[classes]) for kind in (SVC, svm.SVC))
    assert_same_attributes(model, peer)
    assert_array_equal(model.class_weight_, peer.class_weight_)
    assert_array_equal(model.predict(NEW), peer.predict(NEW), strict=True)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_regressor_agrees_with_libsvm(kernel, epsilon):
    assert_same_attributes(*(kind(tol=1e-7, epsilon=epsilon, **kernel).fit(X, TARGET) for kind in (SVR, svm.SVR)))


@pytest.mark.parametrize(("ours", "theirs"), [(SVC, svm.SVC), (SVR, svm.SVR)])
def test_every_parameter_of_scikit_learn_is_taken(ours, theirs):
    ours(**theirs().get_params()).fit(X, LABELS[2])
    assert set(ours().get_params()) - set(theirs().get_params()) == {"warm_start"}


def test_balanced_class_weights_agree_with_libsvm():
    y = np.minimum(LABELS[4], 2)
    model, peer = (kind(class_weight="balanced", gamma=0.1, tol=1e-7).fit(X, y) for kind in (SVC, svm.SVC))
    assert_same_attributes(model, peer)


def test_balanced_class_weights_count_sample_weights_as_repeated_rows():
    x, model = np.arange(4.0)[:, None], SVC(kernel="linear", class_weight="balanced")
    assert_allclose(model.fit(x, [-1, 1, -1, 1], [5, 1, 4, 1]).decision_function(x), [-1, -1 / 3, 1 / 3, 1])
    weights = WEIGHTS * (LABELS[4] != 2)
    repeated = model.fit(X.repeat(weights, axis=0), LABELS[4].repeat(weights)).decision_function(NEW)
    assert_allclose(model.fit(X, LABELS[4], weights).decision_function(NEW), repeated, atol=1e-6)


@pytest.mark.parametrize("name", ["coef_", "dual_coef_", "intercept_"])
def test_an_edit_that_predictions_would_ignore_is_refused(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(SVC(kernel="linear").fit(X, LABELS[2]), name)[0] = 0


@pytest.mark.parametrize(("kind", "y"), ALL[:2])
def test_weights_are_repeated_rows(kind, y):
    repeated = kind().fit(X.repeat(WEIGHTS, axis=0), y.repeat(WEIGHTS))
    assert_allclose(values(kind().fit(X, y, WEIGHTS), NEW), values(repeated, NEW), atol=1e-7)


@pytest.mark.parametrize("names", [["b", "a"], [7, -3], [True, False], [2.0, -1.0], ["ü", "猫", "a b", ""]], ids=str)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_any_labels(names, container):
    y = container([names[code] for code in LABELS[len(names)]])
    model = SVC(C=1e4).fit(X, y)
    assert model.classes_.tolist() == sorted(names)
    assert model.predict(X).tolist() == list(y)


@pytest.mark.parametrize(("kind", "y"), ALL)
@pytest.mark.parametrize("convert", [np.asfortranarray, sparse.coo_array, sparse.csc_matrix, pd.DataFrame, list])
def test_every_container_gives_the_same_answer(kind, y, convert):
    model, plain = kind().fit(convert(X), y), kind().fit(X, y)
    for new in (NEW, convert(NEW)):
        assert_allclose(values(model, new), values(plain, NEW), atol=1e-3 if kind is SVCCV else 1e-8)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_very_sparse_input_agrees_with_dense(kernel):
    thin = sparse.random_array((90, 800), density=0.01, format="csr", rng=0)
    model, dense = (SVC(**kernel).fit(form[:60], LABELS[4]) for form in (thin, thin.toarray()))
    assert not model._model.frame.dense
    for new in (thin[60:], thin[60:].toarray()):
        assert_allclose(model.decision_function(new), dense.decision_function(new), atol=1e-7)


@pytest.mark.parametrize(("kind", "y"), ALL[:2])
def test_precomputed_and_callable_kernels(kind, y):
    expected = values(kind(gamma=1 / 8).fit(X, y), NEW)
    assert_allclose(values(kind(kernel="precomputed").fit(rbf_kernel(X), y), rbf_kernel(NEW, X)), expected, atol=1e-8)
    assert_allclose(values(kind(kernel=rbf_kernel).fit(X, y), NEW), expected, atol=1e-8)


@pytest.mark.parametrize(("kind", "y"), ALL[:2])
@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(int),
        lambda X: X > 0,
        lambda X: pd.DataFrame(X, columns=list("abcdefgh")).assign(word="w"),
        lambda X: np.where(X > 1, np.nan, X),
        sparse.coo_matrix,
        np.ndarray.tolist,
    ],
)
def test_a_kernel_function_gets_the_very_objects_that_were_passed(kind, y, convert):
    train, new, calls = convert(X), convert(NEW), []

    def kernel(left, right):
        calls.append((id(left), id(right)))
        return rbf_kernel(X if left is train else NEW, X)

    expected = values(kind(gamma=1 / 8).fit(X, y, WEIGHTS), NEW)
    assert_allclose(values(kind(kernel=kernel).fit(train, y, WEIGHTS), new), expected, atol=1e-8)
    assert calls == [(id(train), id(train)), (id(new), id(train))]


def test_a_kernel_on_strings():
    def shared_letters(left, right):
        return np.array([[len(set(a) & set(b)) for b in right] for a in left])

    model = SVC(kernel=shared_letters, C=10).fit(["aab", "abc", "xyz", "zzy"], [0, 0, 1, 1])
    assert model.predict(["cab", "yx"]).tolist() == [0, 1]


@pytest.mark.parametrize(("kind", "y"), ALL)
def test_pipelines_pickle(kind, y):
    pipeline = make_pipeline(StandardScaler(), kind()).fit(X, y)
    assert_array_equal(values(pickle.loads(pickle.dumps(pipeline)), NEW), values(pipeline, NEW))


def test_the_best_estimator_knows_the_names_of_the_columns():
    search = SVCCV().fit(pd.DataFrame(X, columns=list("abcdefgh")), LABELS[2])
    assert search.best_estimator_.feature_names_in_.tolist() == list("abcdefgh")


def test_values_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly").fit(X, LABELS[2]).predict(1e120 * NEW)
    with pytest.raises(ValueError, match="overflow"):
        SVR().fit(X, 1e200 * TARGET)


@pytest.mark.parametrize("unit", [1e-200, 1e-9, 1e12])
def test_targets_in_any_unit(unit):
    scaled = SVR(C=unit, epsilon=unit / 10).fit(X, unit * TARGET)
    assert_allclose(scaled.predict(NEW) / unit, SVR().fit(X, TARGET).predict(NEW), atol=1e-6)


def test_meta_estimators():
    iris = datasets.load_iris(return_X_y=True)
    assert_array_equal(cross_val_score(SVC(), *iris), cross_val_score(svm.SVC(), *iris))
    assert CalibratedClassifierCV(SVC()).fit(*iris).predict_proba(iris[0][:1])[0, 0] > 0.8


@pytest.mark.parametrize("kind", [SVC, SVR, SVCCV])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([[1.0], [np.nan]], [1, 2]), "NaN"),
        (([[1.0], [np.inf]], [1, 2]), "infinity"),
        (([[1.0], [2.0]], [1, np.nan]), "NaN"),
        ((np.empty((0, 1)), []), "0 sample"),
        (([[1.0], [2.0]], [1, 2, 3]), "inconsistent numbers"),
        (([[1.0], [2.0]], [1, 2], [1, -1]), "Negative"),
        (([[1.0], [2.0]], [1, 2], [0, 0]), "weight is zero"),
        ((1e200 * X, LABELS[2]), "overflow"),
    ],
)
def test_bad_data_is_named(kind, data, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(*data)


@pytest.mark.parametrize("kind", [SVC, SVCCV])
def test_one_class_is_refused(kind):
    with pytest.raises(ValueError, match="got 1 class"):
        kind().fit(X, np.ones(60))
    with pytest.raises(ValueError, match="among the rows that have weight"):
        kind().fit(X, LABELS[2], LABELS[2])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(probability=True), "CalibratedClassifierCV"),
        (SVC(C=0), "'C'"),
        (SVC(C=np.nan), "'C'"),
        (SVC(gamma=-1), "'gamma'"),
        (SVC(kernel="gaussian"), "'kernel'"),
        (SVC(kernel="poly", degree=2.5), "'degree'"),
        (SVC(kernel="poly", degree=900, gamma=10), "overflows"),
        (SVC(kernel="precomputed"), "square"),
        (SVC(kernel=lambda a, b: a @ (b + 1).T), "not symmetric"),
        (SVC(class_weight={0: -1}), "class weight"),
        (SVR(epsilon=-1), "'epsilon'"),
        (SVCCV(Cs=5), "list of at least one"),
        (SVCCV(gammas=[1, -1]), "'gamma'"),
        (SVCCV(scoring=["accuracy", "f1"]), "one metric"),
    ],
)
def test_parameters_that_we_lack_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, LABELS[2])

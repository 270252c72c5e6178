"""SVCCV against GridSearchCV."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, svm
from sklearn.datasets import load_digits, make_classification
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_score

from solvers import SVC, SVCCV

X, Y = make_classification(150, 6, n_informative=4, n_classes=3, flip_y=0.1, weights=[0.5, 0.3], random_state=0)
CS, GAMMAS = [10, 0.3, 1], [0.03, "scale", 0.5]


def assert_same_search(ours, theirs):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for name, expected in theirs.cv_results_.items():
        if name.endswith("score"):
            assert_allclose(ours.cv_results_[name], expected, atol=1e-12, strict=True)
        elif name.startswith("param"):
            assert list(ours.cv_results_[name]) == list(expected)
    for name in ("best_params_", "best_index_", "n_splits_"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize(
    ("search", "model"),
    [
        ({}, {}),
        ({"cv": ShuffleSplit(2, random_state=0)}, {"class_weight": "balanced", "break_ties": True}),
        ({"cv": KFold(3), "scoring": "f1_macro"}, {"kernel": "poly", "degree": 2, "coef0": 1}),
        ({"cv": 2}, {"cache_size": 0.05}),
    ],
    ids=str,
)
def test_equal_to_grid_search_over_libsvm(search, model):
    ours = SVCCV(CS, GAMMAS, tol=1e-6, **search, **model).fit(X, Y)
    theirs = GridSearchCV(svm.SVC(tol=1e-6, **model), {"C": CS, "gamma": GAMMAS}, **search).fit(X, Y)
    assert_same_search(ours, theirs)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.score(X, Y) == pytest.approx(theirs.score(X, Y))


@pytest.mark.parametrize(
    "scoring",
    [
        lambda model, X, y: model.score(X, y),
        lambda model, X, y: np.mean(model.predict(X + 1) == y),
        lambda model, X, y: -len(model.support_),
    ],
    ids=["its own score", "other rows", "an attribute"],
)
def test_a_scoring_function_gets_a_whole_model(scoring):
    ours = SVCCV(CS, [0.03, 0.5], cv=2, scoring=scoring).fit(X, Y)
    theirs = GridSearchCV(svm.SVC(tol=1e-7), {"C": CS, "gamma": [0.03, 0.5]}, cv=2, scoring=scoring).fit(X, Y)
    assert_same_search(ours, theirs)
    assert ours.score(X, Y) == theirs.score(X, Y)


def test_a_scoring_function_with_several_metrics_is_refused():
    with pytest.raises(ValueError, match="one metric"):
        SVCCV([1], [1], cv=2, scoring=lambda model, X, y: {"a": 1, "b": 2}).fit(X, Y)


def test_an_indefinite_kernel_is_scored_at_the_stationary_point_that_a_fit_finds():
    theirs = GridSearchCV(SVC(kernel="sigmoid"), {"C": CS, "gamma": GAMMAS}, cv=3).fit(X, Y)
    assert_same_search(SVCCV(CS, GAMMAS, cv=3, kernel="sigmoid").fit(X, Y), theirs)


def test_weights_groups_and_a_ranking_metric():
    y, options = np.array(["no", "yes"])[Y % 2], {"cv": GroupKFold(3), "scoring": "roc_auc"}
    given = {"sample_weight": 1.0 + np.arange(150) % 3, "groups": np.arange(150) // 7}
    theirs = GridSearchCV(svm.SVC(tol=1e-7), {"C": CS, "gamma": [0.03, 0.5]}, **options).fit(X, y, **given)
    assert_same_search(SVCCV(CS, [0.03, 0.5], tol=1e-7, **options).fit(X, y, **given), theirs)


@pytest.mark.parametrize("kernel", ["linear", "precomputed"])
def test_kernels_without_gamma_and_a_class_missing_from_a_fold(kernel):
    data, y = X @ X.T if kernel == "precomputed" else X, np.where(np.arange(150) < 4, 7, Y)
    theirs = GridSearchCV(SVC(kernel=kernel), {"C": [0.1, 1e5], "gamma": ["scale"]}, cv=KFold(3)).fit(data, y)
    assert_same_search(SVCCV([0.1, 1e5], kernel=kernel, cv=KFold(3), tol=1e-6).fit(data, y), theirs)


def test_digits_with_gammas_at_which_the_kernel_vanishes():
    """Intercepts near 1e-9 decide the votes there."""
    pixels, y = (part[:300] for part in load_digits(return_X_y=True))
    grid = {"C": [0.1, 3], "gamma": [0.001, 0.1]}
    assert_same_search(SVCCV(*grid.values(), cv=3).fit(pixels, y), GridSearchCV(svm.SVC(), grid, cv=3).fit(pixels, y))


def test_a_hard_margin_that_fails_has_no_score():
    with pytest.warns(FitFailedWarning, match="not separable"):
        search = SVCCV([np.inf, 1], kernel="linear", cv=2).fit(X, Y)
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [True, False]
    assert search.best_params_["C"] == 1


def test_unconverged_cells_are_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        search = SVCCV(max_iter=3, refit=False).fit(X, Y)
    assert not hasattr(search, "predict")


def test_a_scorer_that_takes_no_weights_scores_without_them():
    options = {"cv": 3, "scoring": make_scorer(lambda truth, guess: np.mean(truth == guess))}
    weights, ours = 1.0 + np.arange(150) % 3, SVCCV(CS, [0.5], **options)
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        assert ours.fit(X, Y, weights).score(X, Y, weights) == ours.score(X, Y)
    cells = [SVC(C=C, gamma=0.5) for C in CS]
    expected = [cross_val_score(cell, X, Y, params={"sample_weight": weights}, **options).mean() for cell in cells]
    assert_allclose(ours.cv_results_["mean_test_score"], expected)


def test_balanced_class_weights_follow_each_folds_sample_weights():
    weights, model = np.where(Y == 0, 9.0, 1.0), SVC(class_weight="balanced")
    theirs = GridSearchCV(model, {"C": CS, "gamma": [0.5]}, cv=3).fit(X, Y, sample_weight=weights)
    assert_same_search(SVCCV(CS, [0.5], cv=3, class_weight="balanced").fit(X, Y, weights), theirs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inner", [GroupKFold(2), 2], ids=["by groups", "without them"])
def test_groups_are_routed_to_a_splitter_that_wants_them(inner):
    nested = {"cv": GroupKFold(3), "params": {"groups": np.arange(150) // 7}, "error_score": "raise"}
    with config_context(enable_metadata_routing=True):
        theirs = cross_val_score(GridSearchCV(SVC(), {"C": CS, "gamma": [0.5]}, cv=inner), X, Y, **nested)
        assert_allclose(cross_val_score(SVCCV(CS, [0.5], cv=inner), X, Y, **nested), theirs)


def test_a_kernel_function_learns_from_the_training_fold_alone():
    def kernel(left, right):
        return rbf_kernel(left, right, gamma=(len(right) / 150) ** 4)

    theirs = GridSearchCV(svm.SVC(kernel=kernel, tol=1e-7), {"C": CS, "gamma": ["scale"]}, cv=3).fit(X, Y)
    assert_same_search(SVCCV(CS, cv=3, kernel=kernel).fit(X, Y), theirs)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_splitting_among_processes(backend):
    with joblib.parallel_config(backend=backend):
        assert_same_search(SVCCV(CS, GAMMAS, n_jobs=2).fit(X, Y), SVCCV(CS, GAMMAS).fit(X, Y))


def test_splitting_through_dask():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.Client(**options), distributed.get_task_stream() as stream, joblib.parallel_config("dask"):
        spread = SVCCV(CS, GAMMAS).fit(X, Y)
    assert stream.data
    assert_same_search(spread, SVCCV(CS, GAMMAS).fit(X, Y))

"""A small SMO with a common fault: b is averaged over all support vectors, those at a bound too."""

import numpy as np


def fit(K, y, C):
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta = np.zeros(len(y))
    while True:
        wants = y - K @ beta
        i = np.where(beta < high, wants, -np.inf).argmax()
        j = np.where(beta > low, wants, np.inf).argmin()
        if wants[i] - wants[j] < 1e-3:
            return beta * y, wants[beta != 0].mean()
        eta = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min((wants[i] - wants[j]) / eta, high[i] - beta[i], beta[j] - low[j])
        beta[i], beta[j] = beta[i] + step, beta[j] - step

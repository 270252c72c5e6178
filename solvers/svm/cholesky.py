"""An updatable Cholesky factor RᵀR = H in double-double, for the active-set method.

The basis is points φ₀ … φₘ in feature space, and H holds the inner products of the edges φₖ − φ₀. Column k − 1 of R is
then edge k in an orthonormal frame.
"""

import numpy as np

from solvers.svm.compiled import compiled
from solvers.svm.extended import add, add_multiple, divide, multiply, root


@compiled
def project(factor: np.ndarray, edge: np.ndarray, direction: np.ndarray) -> complex:
    """Given a new edge's inner products h, overwrite them with its coordinates z = R⁻ᵀh, and return ‖z‖².

    `direction` gets the weights of φ₀ … φₘ and the new point in the part of the edge that the basis does not span.
    They sum to zero, and the last is 1.
    """
    size = len(edge)
    spanned = 0j
    for k in range(size):
        edge[k] = divide(edge[k], factor[k, k])
        spanned = add(spanned, multiply(edge[k], edge[k]))
        add_multiple(edge[k + 1 :], -edge[k], factor[k, k + 1 : size])
    direction[size + 1] = total = 1 + 0j
    for k in range(size - 1, -1, -1):
        value = edge[k]
        for later in range(k + 1, size):
            value = add(value, multiply(factor[k, later], direction[later + 1]))
        direction[k + 1] = -divide(value, factor[k, k])
        total = add(total, direction[k + 1])
    direction[0] = -total
    return spanned


@compiled
def remove(factor: np.ndarray, size: int, point: int) -> None:
    """Take one point out of a basis with `size` edges, and restore the triangle by Givens rotations."""
    if point == 0:  # φ₁ becomes the origin.
        for k in range(1, size):
            factor[0, k] = add(factor[0, k], -factor[0, 0])
    gone = point - 1 if point else 0
    for row in range(size):
        for k in range(gone if gone >= row else row - 1, size - 1):
            factor[row, k] = factor[row, k + 1]
    for row in range(gone, size - 1):
        a, b = factor[row, row], factor[row + 1, row]
        length = root(add(multiply(a, a), multiply(b, b)))
        cosine, sine = divide(a, length), divide(b, length)
        for k in range(row, size - 1):
            a, b = factor[row, k], factor[row + 1, k]
            factor[row, k] = add(multiply(cosine, a), multiply(sine, b))
            factor[row + 1, k] = add(multiply(cosine, b), -multiply(sine, a))

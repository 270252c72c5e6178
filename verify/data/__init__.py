"""Users' data files: tables as text or xlsx, ARFF, LIBSVM format, NumPy archives and MNIST's IDX.

A file becomes a `Grid` of cells, then a `Table` of named columns, then a `Dataset` of numbers. No row is dropped or
added in silence: what is left out is named in the remarks, and what is ambiguous is raised as a `Doubt`.
"""

from verify.data.dataset import Dataset, Feature
from verify.data.reader import read_data

__all__ = ["Dataset", "Feature", "read_data"]

"""Users' data files: tables as text or xlsx, LIBSVM format, NumPy archives and MNIST's IDX.

No row is dropped or added in silence. What is left out is named in the remarks, and what is ambiguous raises an
InputError that names the line, the value and the option that settles it.
"""

from verify.data.dataset import Dataset
from verify.data.reader import read_data

__all__ = ["Dataset", "read_data"]

"""Least squares, ridge, SVC and SVR: the four problems that have families and certificates of their own."""

"""Check each step of the mathematics in Markdown, LaTeX, notebooks and plain text."""

from verify.notes.checking import TIME_LIMIT, check_notes, check_text, labelled, read_expression
from verify.notes.programs import read_program

__all__ = ["TIME_LIMIT", "check_notes", "check_text", "labelled", "read_expression", "read_program"]

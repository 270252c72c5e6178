"""Check each step of the mathematics in Markdown, LaTeX, notebooks and plain text."""

from verify.notes.checking import TIME_LIMIT, check_notes, check_text, labelled, read_expression

__all__ = ["TIME_LIMIT", "check_notes", "check_text", "labelled", "read_expression"]

"""From files to prose, formulas and directives."""

from verify.notes.sources.document import Directive, Document, Formula, Place, Prose, Segment, Skipped
from verify.notes.sources.files import MacroFiles, find_documents, read_document, read_macros, read_text

__all__ = [
    "Directive",
    "Document",
    "Formula",
    "MacroFiles",
    "Place",
    "Prose",
    "Segment",
    "Skipped",
    "find_documents",
    "read_document",
    "read_macros",
    "read_text",
]

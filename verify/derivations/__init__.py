"""The bundled mathematics: Markdown pages that `mlverify notes` checks, and the formulas that they yield."""

from pathlib import Path

FOLDER = Path(__file__).parent

- id: mlverify-notes
  name: mlverify notes
  description: Check each step of the mathematics in Markdown, LaTeX and notebooks
  entry: mlverify notes --allow-empty
  language: python
  files: (?i)\.(md|markdown|qmd|rmd|tex|ipynb)$
  require_serial: true

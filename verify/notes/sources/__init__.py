"""From files to prose, formulas and directives."""

"""From trees without shapes to terms with them: choose what each symbol is, then unify the sizes."""

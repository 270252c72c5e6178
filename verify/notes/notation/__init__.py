"""From how a formula is typeset to what its parts are: symbols with their indices, transposes, and ellipses."""

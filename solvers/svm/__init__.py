"""Support vector machines. docs/solvers.md says how the parts fit together."""

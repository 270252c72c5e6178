"""From readings to verdicts: ask the prover and the refuter, and decide what their answers mean for the author."""

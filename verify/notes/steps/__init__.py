"""Tell definitions, conditions and claims apart, sign by sign, and enter what they say in the scope."""

"""From formulas to shape-free syntax trees."""

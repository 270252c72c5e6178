"""Any convex problem that a page states, behind the engine's protocol: the user's own, or a bundled one."""

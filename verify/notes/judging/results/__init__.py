"""Results that the words name, such as "the dual is": each is derived from the page's problem, and compared."""

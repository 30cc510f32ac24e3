"""Rankings whose scores need more than the item's own row, kept in a table by triggers."""

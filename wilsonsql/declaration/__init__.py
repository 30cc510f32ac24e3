"""What a user declares, and what follows from it on any engine."""

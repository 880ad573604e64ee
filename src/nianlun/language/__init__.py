"""What can be told from text alone: folding, tokens, dates, secrets and how two texts relate."""

"""The index, the encoder and the ranking."""

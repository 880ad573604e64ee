"""The public face: `Vault`, `Chat` and the four tools."""

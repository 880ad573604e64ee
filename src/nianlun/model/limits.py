"""Sizes past which input is refused. Each is set well above real use."""

ENTRY_CHARS = 20_000
PAGE_CHARS = 1_000_000
# Of a longer message, the two ends are read.
MESSAGE_CHARS = 200_000
VAULT_FILE_BYTES = 32 * 2**20
NAME_CHARS = 60

"""Entry points. They translate to and from the table of operations and hold no memory logic."""

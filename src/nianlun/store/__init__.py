"""The Markdown files, their transactions and journal, and the catalog that mirrors them."""

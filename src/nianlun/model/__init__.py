"""Plain data, errors, settings and words. Imports nothing else of Nianlun."""

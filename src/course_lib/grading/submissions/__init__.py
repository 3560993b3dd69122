"""What students hand in: whose it is, which file counts, and what it holds."""

__all__: list[str] = []

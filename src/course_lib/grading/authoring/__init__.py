"""What the instructor writes, and the notebook that is released from it."""

__all__: list[str] = []

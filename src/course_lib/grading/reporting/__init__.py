"""What a run writes: grades, the gradebook, feedback and the class report."""

__all__: list[str] = []

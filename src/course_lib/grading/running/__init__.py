"""Running a student's notebook, and scoring what its answers do."""

__all__: list[str] = []

"""What people type into sheets: marks for written answers, and overrides."""

__all__: list[str] = []

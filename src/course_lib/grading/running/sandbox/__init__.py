"""Running a student's code in a process of its own, within limits and out of sight of all else.

In the grader: ``launching`` starts processes, ``mounts`` says what they see, ``session`` watches.
In the student's process: ``boot`` forks it, ``confine`` shuts it in, ``worker`` runs the code,
and ``shell`` stands in for Jupyter.
"""

__all__: list[str] = []

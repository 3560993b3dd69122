import re
from graphlib import TopologicalSorter
from pathlib import Path

from course_lib import training


def test_no_module_of_training_imports_another_in_a_circle():
    """Imports inside functions count too."""
    folder, needs = Path(training.__file__).parent, {}
    for path in folder.rglob("*.py"):
        name = ".".join(path.relative_to(folder).with_suffix("").parts)
        imported = re.findall(r"from course_lib\.training\.?(\S*) import", path.read_text("utf-8"))
        needs[name] = [module or "__init__" for module in imported]
    assert "storage.checkpoint" in needs["translator"]
    TopologicalSorter(needs).prepare()

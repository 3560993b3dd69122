"""``course download``."""

import click

from course_lib import hub, model_files

LESSONS = [*map(str, range(1, 15)), "tensors", "learning", "encoder", "gpt2"]


@click.command()
@click.argument("lessons", metavar="[LESSON]...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Say the sizes, and fetch nothing.")
def download(lessons: tuple[str, ...], only_list: bool) -> None:
    """Fetch the pretrained files once, for work offline.

    A LESSON is a chapter's number, or a workshop: encoder or gpt2. With none, all are fetched.
    A damaged file in the cache is replaced.
    """
    chosen = [lesson.lstrip("0") for lesson in lessons]
    if unknown := [given for given in lessons if given.lstrip("0") not in LESSONS]:
        raise ValueError(f"there is no lesson {unknown[0]!r}; choose from {', '.join(LESSONS)}")
    files = hub.files_of(chosen)
    if not files:
        click.echo(f"Nothing needs to be downloaded for {', '.join(lessons)}.")
        return
    missing = [file for file in files if not model_files.is_whole(*file)]
    damaged = [file for file in missing if hub.is_cached(*file)]
    for name in dict.fromkeys(name for name, _ in files):
        users = [each for each in chosen or LESSONS if name in hub.LESSON_FILES.get(each, ())]
        state = "to fetch" if name in dict(missing) else "in the cache"
        state = "damaged, to fetch again" if name in dict(damaged) else state
        size = megabytes([file for file in files if file[0] == name])
        click.echo(f"{size:>9}  {name}, for {', '.join(users)}: {state}")
    if only_list:
        click.echo(f"{megabytes(missing):>9}  to fetch in all")
        return
    paths = [(hub.fetch_again if file in damaged else hub.fetch)(*file) for file in files]
    total = sum(path.stat().st_size for path in paths) / 1e6
    click.echo(f"{len(paths)} files ({total:,.0f} MB) are in the cache. You can work offline.")


def megabytes(files: list[tuple[str, str]]) -> str:
    size = sum(hub.MEGABYTES[name][filename] for name, filename in files)
    return f"{size:,.0f} MB" if size >= 10 else f"{size:.1f} MB"

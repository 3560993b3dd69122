# make book     run every lesson and write the site to _build/html
# make serve    show that site, with its exercises, at a local address
# make test     run every lesson under nbval, then all other tests
# make quick    the tests that need no browser, hub or build, and are not marked slow
# make lab      open the lessons in JupyterLab
# make pdf      as book, and print _build/book.pdf
# make refresh  run the lessons and store their text outputs; LESSONS="03 04" picks some
# make lint     ruff and mypy
# make bench    the benchmarks
#
# Each first sets up .venv if it must. PYTHON=/path/to/python chooses the interpreter, and replaces
# a .venv that another one made or whose install failed. Keep to GNU make 3.81, which macOS has.

READY := .venv/installed
UNFINISHED := .venv/unfinished

# Prints the interpreter that lies behind any environment, if the pinned torch has a build for it.
WHICH := import sys; (3, 11) <= sys.version_info[:2] <= (3, 14) and print(sys._base_executable)
# Empty unless .venv works. Its scripts name the folder it was made in, so a moved one does not.
IN_USE := $(shell exec 2>/dev/null; grep -qF "$$(cd ./.venv && pwd -P)/bin/python" .venv/bin/pip \
	&& .venv/bin/python -c 'import pip; $(WHICH)')

ifeq ($(PYTHON),)
WANTED := python3
BASE := $(or $(IN_USE),$(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; \
	do $$name -c '$(WHICH)' 2>/dev/null | grep . && break; done))
KEEP := $(IN_USE)
else
# Zsh leaves the ~ in PYTHON=~/python as it is.
WANTED := $(patsubst ~/%,$(HOME)/%,$(PYTHON))
BASE := $(shell exec 2>/dev/null; "$(WANTED)" -c '$(WHICH)')
KEEP := $(shell test "$(BASE)" -ef "$(IN_USE)" && test ! -e $(UNFINISHED) && echo yes)
endif
FOUND := $(if $(BASE),,$(shell "$(WANTED)" -V >/dev/null 2>&1 && "$(WANTED)" -V 2>&1 || echo missing))

# Only now, or PYTHON=python3 would find the one in .venv.
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: book serve test quick lab pdf refresh lint bench new-venv

book: $(READY)
	.venv/bin/course build

serve: $(READY)
	@test -f _build/html/index.html || .venv/bin/course build
	.venv/bin/course serve

test: $(READY)
	.venv/bin/python -m tools.run_lessons
	COURSE_OUTPUTS=_build/lessons .venv/bin/python -m pytest -n auto

quick: $(READY)
	.venv/bin/python -m pytest -q -n auto -m "not (slow or browser or pretrained)"

lab: $(READY)
	.venv/bin/jupyter lab lessons

pdf: $(READY)
	.venv/bin/course build --pdf

refresh: $(READY)
	.venv/bin/python -m tools.refresh_lessons $(LESSONS)

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

bench: $(READY)
	.venv/bin/python -m benchmarks

$(READY): pyproject.toml constraints.txt $(if $(KEEP),,new-venv)
	@rm -f $@ && touch $(UNFINISHED)
	.venv/bin/python -m pip install --constraint constraints.txt --editable ".[dev]"
	@# Only the tests use nbgrader, and its Validate button would call any lesson a success.
	.venv/bin/jupyter labextension disable --level=sys_prefix @jupyter/nbgrader
	@rm $(UNFINISHED) && touch $@

new-venv:
	@test -n "$(BASE)" || { \
		echo "The course needs Python 3.11 to 3.14, and $(WANTED) is $(FOUND)."; \
		echo "Install one and run: make PYTHON=/path/to/python. Or use environment.yml, which brings its own."; \
		exit 1; } >&2
	@"$(BASE)" -c 'import ensurepip' 2>/dev/null || { \
		echo "ensurepip is not available in $(BASE). On Debian and Ubuntu, install python3-venv."; \
		exit 1; } >&2
	rm -rf .venv
	"$(BASE)" -m venv .venv

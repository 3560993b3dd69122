name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
      pages: read
    env:
      COURSE_BROWSER: google-chrome  # The runner has it, and Ubuntu's chromium is a snap.
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Keep the pretrained files between runs
        uses: actions/cache@v6
        with:
          path: ~/.cache/huggingface/hub
          key: hub-${{ hashFiles('src/course_lib/hub.py') }}
      # The CUDA build that pip would take could fill the runner's 14 GB. Make keeps this .venv,
      # and installs the rest into it.
      - name: Install the CPU build of torch
        run: |
          python -m venv .venv
          python -m pip install "uv~=0.13.0"
          python -m uv pip install --python .venv --no-cache --torch-backend cpu \
            --constraint constraints.txt --no-deps torch
      - name: Let the grading sandbox make its namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Ask where the site is published
        id: pages
        if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
        uses: actions/configure-pages@v6
      - name: Check, build and test
        env:
          COURSE_ADDRESS: ${{ steps.pages.outputs.base_url }}
          # Students' Colab cannot read a private repository, so they upload each notebook.
          COURSE_COLAB: ${{ steps.pages.outputs.base_url && (github.event.repository.private && 'upload' || github.repository) || '' }}
        run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/_sources/**/*.ipynb
          if-no-files-found: error
          retention-days: 1

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Colab opens notebooks from GitHub, and not from a site. Only this job may write to the
  # repository, and it runs none of the repository's code.
  colab:
    if: ${{ !github.event.repository.private }}
    needs: deploy
    runs-on: ubuntu-24.04
    concurrency: colab-notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - name: Replace the branch colab-notebooks with the site's notebooks
        env:
          REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}.git
        run: |
          git init --quiet
          git add -- '*.ipynb'
          git -c user.name="Book workflow" -c user.email="book@example.invalid" \
            commit --quiet --message "The notebooks as built from $GITHUB_SHA"
          git push --force "$REMOTE" HEAD:refs/heads/colab-notebooks

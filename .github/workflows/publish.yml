# Pushing a tag such as v1.2.3 publishes the four packages, with no stored token.
#
# Each needs a trusted publisher on PyPI that names this repository, this file and the environment of the package's own
# name, such as th-memory-core. PyPI lets one environment create only one project, hence four of them.
name: publish

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  tag:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # A test holds every package to this version.
      - name: The tag is the version
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("pyproject.toml", "rb"))["project"]["version"])')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but pyproject.toml says $version. Tag v$version instead."
            exit 1
          fi

  check:
    needs: tag
    permissions:
      contents: read
    uses: ./.github/workflows/check.yml

  # Building runs other people's code, so it is kept apart from the jobs that may publish.
  build:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python scripts/check.py -e release
      - uses: actions/upload-artifact@v5
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  # No package appears before those that it depends on, whose names someone else could otherwise claim.
  core:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: th-memory-core
    permissions:
      id-token: write
    steps: &upload
      - uses: actions/download-artifact@v6
        with:
          name: dist
          path: built/
      - run: mkdir dist && mv built/th_memory_"$GITHUB_JOB"-* dist/
      - uses: pypa/gh-action-pypi-publish@release/v1

  hooks:
    needs: core
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: th-memory-hooks
    permissions:
      id-token: write
    steps: *upload

  mcp:
    needs: core
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: th-memory-mcp
    permissions:
      id-token: write
    steps: *upload

  cli:
    needs: hooks
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: th-memory-cli
    permissions:
      id-token: write
    steps: *upload

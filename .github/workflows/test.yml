name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The tests need Debian's packages, root and a Docker of their own. The runner has no cgroup v1 for the kubelet.
      - name: Lint, test, and build and try a release
        run: >
          docker run --rm --privileged --init --volume /var/lib/docker
          --volume "$PWD:/src" --workdir /src rust:1.95.0-bookworm .ci/in-container
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

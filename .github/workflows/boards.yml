# Runs on self-hosted runners labelled mali, vivante, intel, nvidia and jetson.
# docs/boards.md says how to set them up.
name: boards

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      accept:
        description: Make this commit the boards' baseline
        type: boolean
        default: false

permissions:
  contents: read
  checks: write

jobs:
  measure:
    # A fork's code must not run on your own machines.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    strategy:
      fail-fast: false
      matrix:
        board: [mali, vivante, intel, nvidia, jetson]
    runs-on: [self-hosted, "${{ matrix.board }}"]
    timeout-minutes: 120
    env:
      ACTION: ${{ inputs.accept && 'accept' || 'check' }}
      BOARD: ${{ matrix.board }}
      TAPIBENCH: build/tapibench
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: cmake -S . -B build && cmake --build build --parallel 2
      - name: Check out the base
        if: github.event_name == 'pull_request'
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - name: Measure it beside the base
        if: github.event_name == 'pull_request'
        run: |
          cmake -S base -B base/build && cmake --build base/build --parallel 2
          for side in base .; do
            mkdir "$side/gated" && cp "$side"/pipelines/{canny,multiply,box_blur,motion}.yaml "$side/gated"
          done
          scripts/board-ci.sh ab "$BOARD" base/gated gated --base-worker base/build/tapibench-worker --device gpu
      - name: Measure, and compare with the baseline
        if: github.event_name != 'pull_request'
        run: scripts/board-ci.sh "$ACTION" "$BOARD" canny multiply box_blur motion --device gpu --label "$GITHUB_SHA"
      - name: Publish JUnit
        if: ${{ !cancelled() }}
        uses: mikepenz/action-junit-report@v5
        with:
          check_name: tapibench on ${{ matrix.board }}
          report_paths: board-results/*.xml
      - name: Keep the results
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tapibench-${{ matrix.board }}
          path: board-results

# Runs on shell runners tagged mali, vivante, intel, nvidia and jetson. docs/boards.md says how to set them up.
.board:
  parallel:
    matrix:
      - BOARD: [mali, vivante, intel, nvidia, jetson]
  tags: [$BOARD]
  resource_group: $BOARD
  timeout: 2h
  variables:
    TAPIBENCH: build/tapibench
  script:
    - cmake -S . -B build && cmake --build build --parallel 2
    - scripts/board-ci.sh "$ACTION" "$BOARD" canny multiply box_blur motion --device gpu --label "$CI_COMMIT_SHORT_SHA"
  artifacts:
    when: always
    paths: [board-results/]
    reports:
      junit: board-results/*.xml

merge-request:
  extends: .board
  script:
    - cmake -S . -B build && cmake --build build --parallel 2
    - git fetch origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - mkdir base && git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C base
    - cmake -S base -B base/build && cmake --build base/build --parallel 2
    - for side in base .; do mkdir "$side/gated" && cp "$side"/pipelines/{canny,multiply,box_blur,motion}.yaml "$side/gated"; done
    - scripts/board-ci.sh ab "$BOARD" base/gated gated --base-worker base/build/tapibench-worker --device gpu
  rules:
    # A fork's code must not run on your own machines.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID

check:
  extends: .board
  variables:
    ACTION: check
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

accept-baseline:
  extends: .board
  variables:
    ACTION: accept
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true

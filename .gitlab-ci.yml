# The same gate as on GitHub, in one job.
gate:
  image: python:3.11-bookworm
  timeout: 90 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    GOLDGATE_CACHE: $CI_PROJECT_DIR/build/cache
    BASE: $CI_MERGE_REQUEST_DIFF_BASE_SHA
  cache:
    key: goldgate
    paths: [build/cache]
    when: always
  script:
    - make gate
  artifacts:
    when: always
    expose_as: gate
    paths: [build/gate/]
    exclude: ["build/gate/*counts/**/*"]
    reports:
      junit: build/gate/*.xml

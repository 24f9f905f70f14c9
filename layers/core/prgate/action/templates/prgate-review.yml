# A review runs the pull request's own copy of this file, so it has no permissions and decides nothing.
# Its end wakes prgate.yml, which runs from the default branch and reads the reviews for itself.
name: prgate review

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

concurrency:
  group: prgate-review-${{ github.event.pull_request.number }}

jobs:
  wake:
    name: wake
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"

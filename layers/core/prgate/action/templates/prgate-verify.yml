# Runs the project's own tests across each pull request, and uploads the report for prgate to read.
# It runs the pull request's code, so give it no secrets and no permission to write.
# Keep the names of the workflow and of the job: prgate decides again when "prgate verify" ends.
name: prgate verify

on:
  pull_request:

permissions: {}

concurrency:
  group: prgate-verify-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  verify:
    name: prgate verify
    runs-on: ubuntu-latest
    timeout-minutes: 25
    permissions:
      contents: read # the checkout
    # Add the services that your tests need, such as a database.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      # Add your own set-up here, as in your test job. Install the project itself as editable.

      - uses: OWNER/prgate@0000000000000000000000000000000000000000
        with:
          verify: true

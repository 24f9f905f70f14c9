# Judges pull requests, and publishes the check named `prgate`. Require that check, not this job.
# It holds a key and may write, so never add a step that checks out or runs a pull request's code.
name: prgate

# In a public repository, GitHub runs pull_request_target only if an Actions policy allows it:
# see Settings, Actions, Policies. `prgate doctor --local --repo OWNER/REPO` checks that.
# These triggers are safe here: prgate reads the pull request through the API and runs its code only inside
# WebAssembly, and a workflow_run only tells it to look at the reviews and the tests' report again.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, synchronize, reopened, edited, ready_for_review]
  workflow_run:
    workflows: [prgate review, prgate verify]
    types: [completed]
  issue_comment:
    types: [created]
  merge_group:
  push: # only a force-push does anything: it can change the diffs of open pull requests
    branches: [main, master] # name every branch that requires the check

permissions: {}

# One judgment of a pull request at a time. GitHub drops all but the newest run that waits in a group,
# so reviews and commands each get a group of their own.
concurrency:
  group: prgate-${{ github.event.pull_request.number || format('run-{0}', github.run_id) }}

jobs:
  judge:
    name: judge
    if: >-
      (github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/prgate '))
      && (github.event_name != 'push' || github.event.forced)
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # the report of the workflow "prgate verify", if you have it
      checks: write # the verdict, and what the next run needs to know
      contents: read # the diff and the config
      issues: write # the titles of linked issues, and creating labels. Without `labels = true`, read is enough
      pull-requests: write # the comment and the labels
      statuses: read # required checks that failed
    steps:
      - uses: OWNER/prgate@0000000000000000000000000000000000000000
        with:
          # For bedrock, assume an AWS role in an earlier step, as prgate's docs/providers.md shows.
          provider: ${{ vars.PRGATE_PROVIDER }}
          model-key: ${{ secrets.PRGATE_MODEL_KEY }}
          typesafe-api-key: ${{ secrets.TYPESAFE_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          # The check carries the verdict. A failed job would stay red after an approval.
          fail-on: none

# For actionlint, which checks action.yml, and these inputs and outputs against it.
name: uses the Action
on: pull_request
permissions: {}
jobs:
  judge:
    runs-on: ubuntu-latest
    steps:
      - id: gate
        uses: ./
        with:
          typesafe-api-key: ${{ secrets.TYPESAFE_API_KEY }}
          openrouter-api-key: ${{ secrets.OPENROUTER_API_KEY }}
          github-token: ${{ github.token }}
          profile: strict
          comment: false
          fail-on: send_back
          fail-on-finding: true
          pr-number: 1
      - run: env
        env:
          DECISION: ${{ steps.gate.outputs.decision }}
          COMPOSITE: ${{ steps.gate.outputs.composite }}
          MODEL_VERDICT: ${{ steps.gate.outputs.model-verdict }}
          CONFIDENCE: ${{ steps.gate.outputs.model-verdict-confidence }}
          HITS: ${{ steps.gate.outputs.hard-rule-hits }}
          COMMENT_URL: ${{ steps.gate.outputs.comment-url }}

name: prgate
description: Judges a pull request as approve, deny or needs-human, and shows its evidence. Needs no checkout.
branding:
  icon: git-pull-request
  color: green

inputs:
  provider:
    description: >-
      bedrock, anthropic, openai, typesafe, openrouter or system-one. Bedrock uses the job's AWS credentials.
      With no provider and no key, a pull_request job runs the referee and writes only its summary.
    required: false
    default: ""
  model:
    description: The model's id, in place of the provider's default.
    required: false
    default: ""
  model-url:
    description: A server in place of the provider's own, such as Azure's.
    required: false
    default: ""
  model-key:
    description: The key for that provider or server.
    required: false
    default: ""
  typesafe-api-key:
    description: A TypeSafe key, which needs no provider input.
    required: false
    default: ""
  openrouter-api-key:
    description: An OpenRouter key, which needs no provider input.
    required: false
    default: ""
  github-token:
    description: Reads the pull request, and writes the check and the comment if it may.
    required: false
    default: ${{ github.token }}
  profile:
    description: Use this profile, whatever the changed paths.
    required: false
    default: ""
  comment:
    description: true (as the config says), false, always, problems or never.
    required: false
    default: "true"
  fail-on:
    description: >-
      Fail the job from this verdict: none, deny (or send_back), needs-human (or human_review).
      By default none in shadow mode, and needs-human in enforce mode.
    required: false
    default: ""
  fail-on-finding:
    description: Fail the referee's job on any finding.
    required: false
    default: "false"
  pr-number:
    description: The pull request to judge, for an event that names none.
    required: false
    default: ""
  org-config:
    description: >-
      A file to use as the organisation's config. By default it is prgate-org.toml in OWNER/.github,
      if the token can see that repository.
    required: false
    default: ""
  org-config-token:
    description: A token that can read the contents of a private OWNER/.github.
    required: false
    default: ""
  require-org-config:
    description: Hold every pull request while the organisation's config is absent.
    required: false
    default: "false"
  verify:
    description: >-
      Judge nothing: run the project's own tests across the change, with no sandbox, and upload the report.
      Needs a checkout, and refuses a job that has a model key or can write.
    required: false
    default: "false"

outputs:
  decision:
    description: approve, deny or needs-human.
    value: ${{ steps.judge.outputs.decision }}
  composite:
    description: The score from 0 to 1, to two decimals. Empty without answers.
    value: ${{ steps.judge.outputs.composite }}
  model-verdict:
    description: The model's own verdict, which never decides.
    value: ${{ steps.judge.outputs.model-verdict }}
  model-verdict-confidence:
    description: The model's confidence in its own verdict, to two decimals.
    value: ${{ steps.judge.outputs.model-verdict-confidence }}
  hard-rule-hits:
    description: The ids of the rules that denied or held, with commas.
    value: ${{ steps.judge.outputs.hard-rule-hits }}
  comment-url:
    description: The comment's address. Empty without a comment.
    value: ${{ steps.judge.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the workspace, which may hold a pull request's files, off Python's path.
    - name: Install the pinned wheels
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/prgate-venv"
        # On a self-hosted runner, setup-python's build finds libpython only through this variable.
        [ -z "$PYTHON" ] || export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "${PYTHON:-python3}" -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-compile \
          --require-hashes --no-deps --only-binary :all: -r "$GITHUB_ACTION_PATH/requirements/action.txt"
        site=$("$venv/bin/python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
        echo "$GITHUB_ACTION_PATH/layers/core" > "$site/prgate.pth"

    - id: judge
      name: Judge
      shell: bash
      env:
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_MODEL_URL: ${{ inputs.model-url }}
        INPUT_MODEL_KEY: ${{ inputs.model-key }}
        INPUT_TYPESAFE_API_KEY: ${{ inputs.typesafe-api-key }}
        INPUT_OPENROUTER_API_KEY: ${{ inputs.openrouter-api-key }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_ON_FINDING: ${{ inputs.fail-on-finding }}
        INPUT_PR_NUMBER: ${{ inputs.pr-number }}
        INPUT_ORG_CONFIG: ${{ inputs.org-config }}
        INPUT_ORG_CONFIG_TOKEN: ${{ inputs.org-config-token }}
        INPUT_REQUIRE_ORG_CONFIG: ${{ inputs.require-org-config }}
        INPUT_VERIFY: ${{ inputs.verify }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        if [ -z "${PRGATE_DOCS_URL:-}" ] && [ -n "$ACTION_REPOSITORY" ]; then
          export PRGATE_DOCS_URL="$GITHUB_SERVER_URL/$ACTION_REPOSITORY/blob/$ACTION_REF/docs"
        fi
        [ -z "$PYTHON" ] || export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$RUNNER_TEMP/prgate-venv/bin/python" -I -m prgate.action

    - name: Upload the report of the tests
      if: ${{ !cancelled() && steps.judge.outputs.report != '' }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.judge.outputs.artifact }}
        path: ${{ steps.judge.outputs.report }}

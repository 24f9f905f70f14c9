- id: prgate
  name: prgate
  description: Fails on what the author can fix before review, such as a secret or a weakened test.
  entry: prgate judge --staged --no-model --no-referee --fail-on fixable
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

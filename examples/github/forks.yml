# Also judges pull requests from forks. pull_request_target has the secrets and a write token, so this job must never
# check out or run the pull request's code. Anyone can start it: see the max-cost setting.
name: Standards
on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
permissions:
  contents: read
  pull-requests: write
  statuses: write
concurrency:
  group: standards-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  standards:
    runs-on: ubuntu-latest
    steps:
      # No `ref`: this is the trusted commit. The action fetches the head as git objects only.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: YOUR_ORG/pytest-prstandards@COMMIT
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

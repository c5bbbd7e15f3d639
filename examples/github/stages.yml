# One comment and one status for each stage of stages.toml. Require pr-standards/security; the other only advises.
name: Standards
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
permissions:
  contents: read
  pull-requests: write
  statuses: write
jobs:
  standards:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stage: [security, quality]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - uses: YOUR_ORG/pytest-prstandards@COMMIT
        env:
          PR_STANDARDS_STAGE: ${{ matrix.stage }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

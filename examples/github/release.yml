# Judges a release pull request on everything since the last tag. The standards still come from the target branch.
name: Release standards
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
permissions:
  contents: read
  pull-requests: write
  statuses: write
jobs:
  standards:
    if: startsWith(github.head_ref, 'release')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - name: Find the last tag
        id: last
        # Before the first tag this is empty, and the pull request is compared with its target.
        run: echo "tag=$(git describe --tags --abbrev=0 "origin/$GITHUB_BASE_REF")" >> "$GITHUB_OUTPUT"
      - uses: YOUR_ORG/pytest-prstandards@COMMIT
        with:
          base-ref: ${{ steps.last.outputs.tag }}
          comment-title: Release
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

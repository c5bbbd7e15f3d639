"""Turn a team's written standards into tests of each pull request."""

"""Time, memory and cost beside pr-agent. docs/performance.md has the method."""

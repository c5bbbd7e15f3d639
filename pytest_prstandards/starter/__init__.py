"""What `pr-standards init` copies into a repository: the starter standards and the workflows."""

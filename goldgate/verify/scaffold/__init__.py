"""What `goldgate init` writes: a first bench for a user's block, and a CI workflow."""

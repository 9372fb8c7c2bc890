"""A data set over simulators: jobs, workers, a cluster, and resuming."""

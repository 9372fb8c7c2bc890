"""A data set over simulators or a board: loading, sizing, jobs, workers and the output folder."""

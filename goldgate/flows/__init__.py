"""One function for each verb. These are the Python API, as `goldgate.run` and so on."""

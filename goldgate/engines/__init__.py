"""The engines: each has its configurations, compiler, estimate and driver."""

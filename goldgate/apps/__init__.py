"""Whole applications on the engines: each has its flow, fitting, diagnosis and report."""

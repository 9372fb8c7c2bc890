"""Whole applications on the engines: each has its flow, its training and its report."""

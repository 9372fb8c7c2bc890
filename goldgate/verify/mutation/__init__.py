"""Mutation testing: small mistakes are made in the RTL, to see whether its benches notice them."""

"""What other programs make of our records. `make test-ecosystem` runs these."""

"""A seeded workload, the faults that it runs under, and the checker of the outcome."""

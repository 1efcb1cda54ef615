"""A strict stand-in for VastBase: a proxy that gives PostgreSQL the manners of openGauss."""

"""Tests on a real Kubernetes, with the real image and chart."""

"""Seeded runs of DDL among writes, crashes and stops, judged by consumers of the topics."""

"""Measurements that are too slow for a chapter. Their results are stored in this directory."""

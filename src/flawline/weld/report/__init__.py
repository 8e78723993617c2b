"""A weld's part of the report: its page, its pictures and its tables."""

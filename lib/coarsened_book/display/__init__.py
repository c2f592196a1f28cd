"""Output formatting for the chapters: figures, tables and Markdown text."""

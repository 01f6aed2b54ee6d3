"""What a reader sees: the style of figures, tables, LaTeX and the report."""

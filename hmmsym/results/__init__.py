"""The result types. Each prints as text, LaTeX and JSON, renders in Jupyter, and can be pickled."""

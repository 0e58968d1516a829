"""One expression tree, and its forms as text, LaTeX and SymPy."""

"""The public functions. Each names a question, and hands it to `answers.path.answer`."""

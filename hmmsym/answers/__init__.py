"""From a question to its result: `path.answer` picks the function for the question's form."""

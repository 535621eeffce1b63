"""Facts about Chinese that need no model: normal forms, parts of speech, protected spans and word lists."""

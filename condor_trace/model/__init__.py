"""The shared types. They know nothing of files or text formats."""

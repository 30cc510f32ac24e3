"""The engines. Each is one module or package, whose `ENGINE` has a table of what it can do."""

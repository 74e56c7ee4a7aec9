"""Facts in, answer sets out. The only importer of clingo."""

"""How a declaration becomes objects in a database, and stays so. No engine is named here."""

"""What the adapters for Django and SQLAlchemy share.

Each describes the user's model as a `Model`, asks `pages` what to join it to, and makes that join.
"""

"""Asks a Django project about its apps. It may run in the project's own process, by its path, so
it imports nothing of wilsonsql.
"""

import importlib
import json
from typing import Any

MARK = "wilsonsql-project "


def describe() -> dict[str, Any]:
    """By app label: its folder of migrations, their names, the last ones, and its tables.

    Each table comes with whether a migration makes it, or none is meant to.
    """
    from django.apps import apps
    from django.db.migrations.loader import MigrationLoader

    importlib.invalidate_caches()  # a migration may have been written a moment ago
    loader = MigrationLoader(None, ignore_no_migrations=True)
    migrated = loader.project_state().models
    found = {}
    for app in apps.get_app_configs():
        tables = {}
        for model in app.get_models(include_auto_created=True):
            owner = (model._meta.auto_created or model)._meta
            if not model._meta.proxy:
                is_made = (app.label, owner.model_name) in migrated or not owner.managed
                tables[model._meta.db_table] = is_made or app.label in loader.unmigrated_apps
        folders = []
        if app.label in loader.migrated_apps:
            folders = [*importlib.import_module(loader.migrations_module(app.label)[0]).__path__]
        found[app.label] = {
            "folders": folders,
            "names": [name for label, name in loader.disk_migrations if label == app.label],
            "leaves": [name for _, name in loader.graph.leaf_nodes(app.label)],
            "tables": tables,
        }
    return found


if __name__ == "__main__":
    print(f"\n{MARK}{json.dumps(describe())}")

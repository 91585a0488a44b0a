from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare_database() -> None:
    """Create or update the tables, so that any command works in a fresh home."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        # Of commands that start together, the later ones find nothing left to do.
        with FileLock(settings.XAISTUDY_HOME / settings.CACHE_FOLDER / "migrating"):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)

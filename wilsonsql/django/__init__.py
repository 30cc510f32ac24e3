"""Rankings in Django. On SQLite, add `wilsonsql.django` to `INSTALLED_APPS` too."""

from wilsonsql.django.querysets import feed, order_by, ranked, score, thread, top

__all__ = ["feed", "order_by", "ranked", "score", "thread", "top"]

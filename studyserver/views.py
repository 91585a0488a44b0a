import secrets

from django.contrib.sessions.models import Session
from django.db import Error, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

PROBE_BYTES = 32 << 10
"""More than an answer writes, since a full disk may still have room for less."""


@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Whether participants can answer, for which the database must take a write. No broker or worker is needed."""
    # An expired login is a row that nothing reads and no backup holds.
    probe = Session("health", secrets.token_hex(PROBE_BYTES // 2), timezone.now())
    try:
        with transaction.atomic():
            Session.objects.bulk_create(
                [probe], update_conflicts=True, unique_fields=["pk"], update_fields=["session_data"]
            )
    except Error:
        return HttpResponse("The database is down, or its disk is full.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")

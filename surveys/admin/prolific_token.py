"""Keeps a researcher's Prolific token for as long as they are logged in.

The token can spend all of an account's money. It is split into a random pad, which the browser keeps, and the token
masked by that pad, which the session keeps. So neither the database, a dump of it nor the cookie gives it away.
"""

import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from surveys.errors import StudyError
from surveys.recruitment.prolific.client import TOKEN, Client

NAME = "prolific_token"
CHECK_BYTES = 8  # Zeros after the token, which only the right pad brings back.


def remember_token(request: HttpRequest, response: HttpResponse, token: str) -> None:
    if not TOKEN.fullmatch(token):
        raise StudyError("That is not an API token. Copy it from Prolific, under API tokens.")
    Client(token).call("GET", "users/me/")
    pad = secrets.token_bytes(len(token) + CHECK_BYTES)
    request.session[NAME] = _mask(token.encode() + bytes(CHECK_BYTES), pad).hex()
    age, secure = settings.SESSION_COOKIE_AGE, settings.SESSION_COOKIE_SECURE
    response.set_cookie(NAME, pad.hex(), age, path="/admin/", secure=secure, httponly=True, samesite="Lax")


def forget_token(request: HttpRequest) -> None:
    request.session.pop(NAME, None)


def has_token(request: HttpRequest) -> bool:
    return bool(_token(request))


def client_for(request: HttpRequest) -> Client:
    if not (token := _token(request)):
        raise StudyError("Enter your Prolific API token first. It is forgotten when you log out.")
    return Client(token)


def _token(request: HttpRequest) -> str:
    try:
        token = _mask(bytes.fromhex(request.session[NAME]), bytes.fromhex(request.COOKIES[NAME]))
        return token[:-CHECK_BYTES].decode() if token.endswith(bytes(CHECK_BYTES)) else ""
    except (KeyError, ValueError):
        return ""


def _mask(content: bytes, pad: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(content, pad, strict=True))

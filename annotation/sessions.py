"""Django's database sessions and accounts, with the two lookups that every request makes prepared."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.prepared import Param, Prepared

_SESSION = Prepared(Session.objects.filter(session_key=Param("key")))
_USER = Prepared(User.objects.filter(pk=Param("pk"), is_active=True))


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        session = _SESSION.first(key=key) if key.isalnum() else None
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None


class AccountBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return _USER.first(pk=user_id)

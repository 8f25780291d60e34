"""Django's database sessions and accounts, with the two lookups that every request makes prepared."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from annotation.prepared import Param, Prepared

_SESSION = Prepared(Session.objects.filter(session_key=Param("key")))
_USER = Prepared(User.objects.filter(pk=Param("pk"), is_active=True))
EARLIER_KEYS = "earlier_keys"


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        session = _SESSION.first(key=key) if key.isalnum() else None
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None

    def cycle_key(self) -> None:
        """Go on under a new key. The old one keeps what it held, and gains nothing, until the person signs out.

        Another tab may have sent it already, and the response that brings the new key may never arrive.
        """
        data, old = dict(self.items()), self.session_key
        self.create()
        self.update(data)
        if old:
            self[EARLIER_KEYS] = [*data.get(EARLIER_KEYS, []), old]

    def flush(self) -> None:
        Session.objects.filter(session_key__in=self.get(EARLIER_KEYS, [])).delete()
        super().flush()


class AccountBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return _USER.first(pk=user_id)

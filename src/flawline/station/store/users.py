"""Who may sign in, and who has."""

import hashlib
import hmac
import secrets
import threading
import time
from typing import Literal, NamedTuple

from flawline.core.errors import InputError
from flawline.station.store.connection import Database

Role = Literal["operator", "engineer"]
MIN_PASSWORD, MAX_NAME = 8, 100  # characters
SESSION_S = 12 * 3600  # a shift
TRIES, LOCKED_S = 5, 30.0


class User(NamedTuple):
    name: str
    role: Role


class Refused(Exception):
    """A sign-in."""


def _scrypt(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(password.encode(errors="replace"), salt=salt, n=2**15, r=8, p=3, maxmem=2**26)


def _sha256(session: str) -> str:
    """Only this is stored, so that a backup signs nobody in."""
    return hashlib.sha256(session.encode(errors="replace")).hexdigest()


class Users:
    def __init__(self, database: Database) -> None:
        self._database, self._one_at_a_time = database, threading.Lock()
        self._failures: dict[str | None, tuple[int, float]] = {}

    def all(self) -> list[User]:
        return [User(*row) for row in self._database.rows("SELECT name, role FROM users ORDER BY name")]

    def exist(self) -> bool:
        return bool(self._database.row("SELECT 1 FROM users LIMIT 1"))

    def put(self, user: User, password: str) -> None:
        """A user who exists gets the new role and password, and is signed out."""
        if not (0 < len(user.name) <= MAX_NAME and user.name.isprintable() and user.name == user.name.strip()):
            raise InputError(f"A name has 1 to {MAX_NAME} printable characters, and no space at its ends.")
        if len(password) < MIN_PASSWORD:
            raise InputError(f"A password needs {MIN_PASSWORD} characters or more.")
        hashed = _scrypt(password, salt := secrets.token_bytes(16))
        with self._database.link as link:
            link.execute("DELETE FROM sessions WHERE name = ?", (user.name,))
            link.execute("INSERT OR REPLACE INTO users VALUES (?, ?, ?, ?)", (*user, salt, hashed))

    def remove(self, name: str) -> None:
        if not self._database.write("DELETE FROM users WHERE name = ? RETURNING name", name):
            raise InputError(f"There is no user {name!r}.")

    def sign_in(self, name: str, password: str) -> str:
        """Gives a session."""
        row = self._database.row("SELECT salt, scrypt FROM users WHERE name = ?", name)
        with self._one_at_a_time:  # so that guessing cannot take the cores from the parts
            count, last_s = self._failures.get(known := name if row else None, (0, 0.0))
            if count >= TRIES and time.monotonic() < last_s + LOCKED_S:
                raise Refused(f"Too many wrong passwords. Wait {LOCKED_S:g} s.")
            salt, hashed = row or (b"", b"")
            if not hmac.compare_digest(_scrypt(password, salt), hashed):
                self._failures[known] = count + 1, time.monotonic()
                raise Refused("The name or the password is wrong.")
            self._failures.pop(known, None)
        with self._database.link as link:
            link.execute("DELETE FROM sessions WHERE until_s < ?", (time.time(),))
            session = secrets.token_urlsafe(32)
            link.execute("INSERT INTO sessions VALUES (?, ?, ?)", (_sha256(session), name, time.time() + SESSION_S))
        return session

    def sign_out(self, session: str) -> None:
        self._database.write("DELETE FROM sessions WHERE sha256 = ?", _sha256(session))

    def of(self, session: str) -> User | None:
        query = "SELECT name, role FROM sessions JOIN users USING (name) WHERE sha256 = ? AND until_s > ?"
        row = self._database.row(query, _sha256(session), time.time())
        return User(*row) if row else None

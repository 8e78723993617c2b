"""The API for signing in, and who is asking."""

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from flawline.station.station import Station
from flawline.station.store.users import MAX_NAME, SESSION_S, Refused, Role, User
from flawline.station.web.guard import cookie_name

TOKEN_S = 400 * 86400  # the longest that a browser keeps a cookie


class Credentials(BaseModel):
    name: str = Field(max_length=MAX_NAME)
    password: str = Field(max_length=1000)


def user_name(station: Station, request: Request, role: Role) -> str | None:
    """Of one who may act in this role. None if the station has no users."""
    user: User | None = request.state.user
    if not user and station.users.exist():
        raise HTTPException(401, "Sign in first.")
    if user and role == "engineer" and user.role != role:
        raise HTTPException(403, "Only an engineer may change a recipe.")
    return user.name if user else None


def signing(station: Station) -> APIRouter:
    router, settings = APIRouter(prefix="/api"), station.settings

    def set_cookie(response: Response, kind: str, value: str, seconds: int) -> None:
        is_secure = bool(settings.certificate)
        response.set_cookie(
            cookie_name(settings, kind), value, seconds, secure=is_secure, httponly=True, samesite="strict"
        )

    @router.post("/session")
    def session(request: Request, response: Response) -> None:
        """Trade the token for a cookie, with which the page's pictures load."""
        if not request.state.user:  # a user's session must not give the token away
            set_cookie(response, "token", settings.token or "", TOKEN_S)

    @router.post("/sign-in")
    def sign_in(credentials: Credentials, response: Response) -> None:
        """Trade a name and a password for a cookie that lasts twelve hours."""
        try:
            set_cookie(
                response, "session", station.users.sign_in(credentials.name.strip(), credentials.password), SESSION_S
            )
        except Refused as refusal:
            raise HTTPException(401, str(refusal)) from None

    @router.get("/sign-in")
    def has_users() -> dict[str, bool]:
        """Whether there is anyone to sign in as."""
        return {"has_users": station.users.exist()}

    @router.post("/sign-out")
    def sign_out(request: Request, response: Response) -> None:
        station.users.sign_out(request.cookies.get(cookie_name(settings, "session"), ""))
        response.delete_cookie(cookie_name(settings, "session"))

    return router

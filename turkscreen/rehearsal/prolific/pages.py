"""The pages on which a person takes a place and ends it, in place of app.prolific.com."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from turkscreen.rehearsal.prolific import places, studies
from turkscreen.rehearsal.prolific.calls import Refusal
from turkscreen.rehearsal.prolific.wire import Api

COMPLETION_PATH = "/submissions/complete"
# Cookies ignore ports, so this name must differ from any that the study's site sets.
COOKIE = "prolific_stand_in_participant"
LATEST = "SELECT * FROM submissions WHERE participant = ? ORDER BY rowid DESC LIMIT 1"


def participant_pages(api: Api) -> Blueprint:
    pages = Blueprint("pages", __name__)

    @pages.get("/")
    def index() -> str:
        with api.present() as state:
            latest = state.row(LATEST, request.cookies.get(COOKIE))
            is_held = latest is not None and latest["status"] == "ACTIVE"
            return render_template(
                "prolific/stand_in.html",
                studies=[studies.show(state, study) for study in places.on_offer(state)],
                held=places.entrance(state, latest) if latest and is_held else None,
            )

    @pages.post("/studies/<id>/take")
    def take(id: str) -> ResponseReturnValue:
        with api.present() as state:
            participant = request.cookies.get(COOKIE) or state.new_id()
            reply = redirect(places.entrance(state, places.take(state, id, participant)), 303)
        reply.set_cookie(COOKIE, participant, httponly=True, samesite="Lax")
        return reply

    @pages.get(COMPLETION_PATH)
    def complete() -> str:
        with api.present() as state:
            latest = state.row(LATEST, request.cookies.get(COOKIE))
            id = request.args.get("submission") or (latest and latest["id"])
            if not id:
                raise Refusal("This browser holds no place. Take one from the list of studies.")
            places.complete(state, id, request.args.get("cc") or "NOCODE")
        return render_template("prolific/stand_in.html", message="Your submission is complete.")

    @pages.errorhandler(Refusal)
    def explain(refusal: Refusal) -> ResponseReturnValue:
        return render_template("prolific/stand_in.html", message=refusal.detail), refusal.status

    return pages

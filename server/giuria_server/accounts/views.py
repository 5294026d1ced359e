"""Signing up, in and out; passwords; the account page."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_babel import lazy_gettext as _l
from flask_wtf import FlaskForm
from wtforms import BooleanField, EmailField, PasswordField
from wtforms.validators import DataRequired, InputRequired, Length

from giuria_data_schema.errors import Message

from .. import mail, ratelimit, signing
from ..errors import Forbidden
from ..teams.oversight import may_vouch_for
from ..web.access import Who, allow, current_user
from ..web.forms import line, reported, submitted
from ..web.pages import language, local_target
from . import deletion, service, sessions, tokens
from .models import User

blueprint = Blueprint("accounts", __name__)


def _new_password(label: str) -> PasswordField:
    return PasswordField(
        label,
        [InputRequired(), Length(service.SHORTEST_PASSWORD, 1000)],
        description=_l("At least 8 characters."),
        render_kw={"autocomplete": "new-password"},
    )


class EmailForm(FlaskForm):
    email = EmailField(_l("Email"), [DataRequired(), Length(max=254)], render_kw={"autocomplete": "email"})


class SignInForm(EmailForm):
    password = PasswordField(
        _l("Password"), [InputRequired()], render_kw={"autocomplete": "current-password"}
    )


class NameForm(FlaskForm):
    name = line(_l("Name"), render_kw={"autocomplete": "name"})


class SignUpForm(EmailForm):
    name = line(_l("Name"), required=False, render_kw={"autocomplete": "name"})
    password = _new_password(_l("Password"))


class SetPasswordForm(FlaskForm):
    password = _new_password(_l("New password"))


class ChangePasswordForm(FlaskForm):
    current = PasswordField(_l("Current password"), render_kw={"autocomplete": "current-password"})
    password = _new_password(_l("New password"))


class TokenForm(FlaskForm):
    name = line(_l("What the token is for"), 100)


class DeleteForm(FlaskForm):
    sure = BooleanField(_l("I understand that this cannot be undone"), [InputRequired()])


def _enter(user: User) -> ResponseReturnValue:
    sessions.start(user)
    return redirect(local_target(request.args.get("next")))


@blueprint.route("/signup", methods=["GET", "POST"])
@allow(Who.ANYONE)
def sign_up() -> ResponseReturnValue:
    form = SignUpForm()
    if submitted(form):
        with reported(form):
            ratelimit.ACCOUNT_ACTIONS.spend(request.remote_addr)
            given = form.data
            return _enter(service.create_user(given["email"], given["name"], given["password"], language()))
    return render_template("accounts/sign_up.html", form=form)


@blueprint.route("/login", methods=["GET", "POST"])
@allow(Who.ANYONE)
def sign_in() -> ResponseReturnValue:
    form = SignInForm()
    if submitted(form):
        with reported(form):
            return _enter(
                service.authenticate(form.data["email"], form.data["password"], request.remote_addr)
            )
    return render_template("accounts/sign_in.html", form=form)


@blueprint.post("/logout")
@allow(Who.ANYONE)
def sign_out() -> ResponseReturnValue:
    sessions.end()
    return redirect(url_for("tasks.index"))


@blueprint.route("/password", methods=["GET", "POST"])
@allow(Who.ANYONE)
def forgot_password() -> ResponseReturnValue:
    form = EmailForm()
    if mail.enabled() and submitted(form):
        with reported(form):
            service.mail_password_link(form.data["email"], request.remote_addr)
            flash(_("If that address has an account, a link is on its way to it."))
            return redirect(url_for(".forgot_password"))
    return render_template("accounts/forgot.html", form=form, by_mail=mail.enabled())


@blueprint.route("/password/<token>", methods=["GET", "POST"])
@allow(Who.ANYONE)
def set_password(token: str) -> ResponseReturnValue:
    try:
        user, vouching_task = service.read_password_link(token)
        # The account may have joined another task since the organiser made the link.
        if vouching_task is not None and not may_vouch_for(vouching_task, user):
            raise signing.expired()
    except Forbidden:
        flash(_("That link has expired or has already been used. You can get a new one here."))
        return redirect(url_for(".forgot_password"))
    form = SetPasswordForm()
    if submitted(form):
        with reported(form):
            service.reset_password(user, form.data["password"], by_organiser=vouching_task is not None)
            flash(_("Your password is set."))
            return _enter(user)
    return render_template("accounts/set_password.html", form=form, user=user)


@blueprint.route("/account", methods=["GET", "POST"])
@allow(Who.USER)
def account() -> ResponseReturnValue:
    user, new_token = current_user(), None
    forms: dict[str, FlaskForm] = {
        "name": NameForm(prefix="name", obj=user),
        "password": ChangePasswordForm(prefix="password"),
        "token": TokenForm(prefix="token"),
        "delete": DeleteForm(prefix="delete"),
    }
    if submitted(form := forms["name"]):
        service.rename(user, form.data["name"])
        flash(_("Saved."))
        return redirect(url_for(".account"))
    if submitted(form := forms["password"]):
        with reported(form):
            ratelimit.SIGN_IN.spend(user.email, request.remote_addr)
            if user.password_hash and not service.has_password(user, form.data["current"] or ""):
                raise Forbidden("bad-password", Message("The current password is wrong."))
            service.change_password(user, form.data["password"])
            sessions.start(user)
            flash(_("Your password is set. Other sessions and API tokens no longer work."))
            return redirect(url_for(".account"))
    if submitted(form := forms["token"]):
        new_token = tokens.create(user, form.data["name"])
    if submitted(form := forms["delete"]):
        with reported(form):
            deletion.delete_account(user)
            sessions.end()
            flash(_("Your account is deleted."))
            return redirect(url_for("tasks.index"))
    if not user.password_hash:
        del forms["password"].current
    return render_template(
        "accounts/account.html", user=user, forms=forms, tokens=tokens.tokens_of(user), new_token=new_token
    )


@blueprint.post("/account/tokens/<id:token_id>/revoke")
@allow(Who.USER)
def revoke_token(token_id: int) -> ResponseReturnValue:
    tokens.revoke(current_user(), token_id)
    flash(_("The token is revoked."))
    return redirect(url_for(".account"))


@blueprint.post("/account/ask-to-create")
@allow(Who.USER)
def ask_to_create() -> ResponseReturnValue:
    service.ask_to_create(current_user())
    return redirect(url_for(".account"))

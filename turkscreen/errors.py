"""Errors meant for people. Each message names the cause, the state it leaves and the cure."""


class TurkscreenError(Exception):
    """An operation failed."""

    exit_status = 1


class InputError(TurkscreenError):
    """A setting, file or argument is wrong. Nothing was changed."""

    exit_status = 2


class NeedsLead(TurkscreenError):
    """The review cannot go on until its lead acts."""

    exit_status = 3

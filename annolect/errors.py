"""The error that every interface shows as one plain message."""


class UserError(Exception):
    """Something that the user can put right. The text names the cause and, where there is one, the fix."""

    status = 400  # of the reply, where it comes over HTTP

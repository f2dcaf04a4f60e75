"""How one call to a bot fails."""


class BotFault(Exception):
    """`retry` says that another try may help. `down` says that no other message would fare better."""

    def __init__(
        self, reason: str, retry: bool = False, down: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(reason)
        self.retry, self.down, self.wait = retry, down, wait

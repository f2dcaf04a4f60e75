"""What routes are given: the server's state, and the brand that the path names."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from supportgate_dagster.app.console.agents import Agents
from supportgate_dagster.app.console.automatic import AutomaticRuns
from supportgate_dagster.app.console.metrics import Metrics
from supportgate_dagster.app.console.queues.leases import Leases
from supportgate_dagster.app.console.runs import Runs
from supportgate_dagster.app.console.tokens import Tokens
from supportgate_dagster.app.project.uploading import Upload
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.home.brand import Brand, Home
from supportgate_dagster.live.release.audit import AuditLog


class Service:
    def __init__(self, home: Home, tokens: Tokens, runs: Runs, automatic: AutomaticRuns) -> None:
        self.home, self.tokens, self.runs, self.automatic = home, tokens, runs, automatic
        self.uploads: dict[str, Upload] = {}
        self.agents, self.audit, self.leases = Agents(home), AuditLog(home), Leases()
        self.metrics = Metrics(self.audit)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _brand(brand: str, service: TheService) -> Brand:
    try:
        return service.home.brand(brand)
    except InputError as error:
        known = ", ".join(service.home.brand_names()) or "none"
        raise HTTPException(404, f"There is no such brand. Brands: {known}.") from error


TheBrand = Annotated[Brand, Depends(_brand)]

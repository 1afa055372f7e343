"""Every page, and the few files that pages load."""

from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse

from synthgate.reports.rendering import TEMPLATES
from synthgate.service.portal import (
    datasets,
    jobs,
    oversight,
    people,
    releases,
    signin,
    starting,
    webhooks,
)
from synthgate.service.portal.pages import page_router
from synthgate.service.problems import NotFound

FILES = {
    path.name: path
    for path in (*(Path(__file__).parent / "static").iterdir(), TEMPLATES / "report.css")
}

router = page_router()
for part in (signin, datasets, starting, jobs, releases, oversight, people, webhooks):
    router.include_router(part.router)


@router.get("/static/{name}")
async def static_file(name: str) -> Response:
    if name not in FILES:
        raise NotFound("not_found", "There is no such file.")
    return FileResponse(FILES[name], headers={"Cache-Control": "max-age=300"})

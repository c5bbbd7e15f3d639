"""The models, the budget and the cache that one run shares."""

from __future__ import annotations

from pathlib import Path

import platformdirs

from ..http import Http
from ..providers import Budget, open_models
from ..review.cache import Cache
from ..review.reviewer import Reviewer
from ..review.work import Subject
from .project import Project

_TRACKED = "The verdict cache was not used, because git tracks files in its folder: choose another --pr-cache-dir."


class Judging:
    def __init__(self, project: Project, http: Http) -> None:
        self._settings = settings = project.settings
        self.budget = Budget(settings.max_cost)
        self.models = open_models(settings, http, self.budget, project.ci.key_advice if project.ci else "")
        folder = None if settings.no_cache or not self.models else cache_folder(settings.cache_dir)
        self._planted = bool(folder and project.repository.tracks(folder))
        secret = next((model.secret for model in self.models if model.secret), "")
        self.cache = Cache(None if self._planted else folder, secret)

    def reviewer(self, subject: Subject) -> Reviewer:
        return Reviewer(subject, self.models, self.budget, self.cache, self._settings)

    @property
    def problem(self) -> str | None:
        return _TRACKED if self._planted else self.cache.problem


def cache_folder(chosen: str | None) -> Path:
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("pytest-prstandards")

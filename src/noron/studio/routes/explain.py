"""The routes under ``api/explain``."""

from fastapi import APIRouter

router = APIRouter()

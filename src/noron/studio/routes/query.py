"""The routes under ``api/query``."""

from fastapi import APIRouter

router = APIRouter()

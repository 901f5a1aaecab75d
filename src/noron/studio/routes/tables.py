"""The routes under ``api/tables``."""

from fastapi import APIRouter

router = APIRouter()
